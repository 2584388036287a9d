"""The recipes of `separable-ctc`: pre-training, and reading."""
