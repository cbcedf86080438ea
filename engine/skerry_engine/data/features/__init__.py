"""The columns that a model learns from, as standardised numbers."""
