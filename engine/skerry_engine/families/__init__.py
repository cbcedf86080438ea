"""Kinds of model."""
