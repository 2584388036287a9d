"""Decoding pictures, and the geometry of boxes and quads."""
