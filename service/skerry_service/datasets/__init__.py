"""Uploaded and built-in tables."""
