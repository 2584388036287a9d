"""Labelling photos with models, and having a person check the result."""
