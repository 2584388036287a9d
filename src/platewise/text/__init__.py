"""Alphabets, CTC decoding and national formats."""
