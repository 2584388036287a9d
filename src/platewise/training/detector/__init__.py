"""The default detector's recipe."""
