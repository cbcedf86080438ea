"""Reads uploaded files as tables."""

from skerry_service.tables.reading import read_table

__all__ = ["read_table"]
