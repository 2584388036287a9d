"""The pipeline from picture to plates, and the models behind it."""
