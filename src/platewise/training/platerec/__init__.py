"""The recipe of the platerec reader."""
