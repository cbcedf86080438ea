"""The rules and defaults of each part of a spec."""
