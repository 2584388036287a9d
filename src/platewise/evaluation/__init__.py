"""Measuring a pipeline against labels: running it, matching, metrics and reports."""
