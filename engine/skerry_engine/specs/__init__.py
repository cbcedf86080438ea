"""Checks a job's spec against its tables, and fills in its defaults."""
