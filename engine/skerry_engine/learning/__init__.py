"""Genes and their mutation, and the cross-validation that turns genes into predictions."""
