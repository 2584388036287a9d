"""The recipe of the anchor-based detector."""
