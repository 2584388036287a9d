"""The default reader's recipe."""
