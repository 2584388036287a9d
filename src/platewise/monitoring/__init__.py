"""Cameras joined to their outputs, from a command line or a TOML file."""
