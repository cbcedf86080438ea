"""Finds the margin of a regression: the shape of its rule, and then how far it moves."""
