"""Labelled pictures: the sample type, the label formats, splits and the plate generator."""
