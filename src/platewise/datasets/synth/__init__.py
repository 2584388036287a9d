"""Synthetic plates, and what a camera does to them."""
