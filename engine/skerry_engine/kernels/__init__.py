"""Compiled code that the rest of the engine shares, and the array layouts that it expects."""
