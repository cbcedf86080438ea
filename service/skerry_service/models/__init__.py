"""Selections, the models they make, and predictions."""
