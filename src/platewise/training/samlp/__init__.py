"""Training SamLP."""
