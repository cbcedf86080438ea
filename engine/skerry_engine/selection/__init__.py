"""Picks one operating point from a job's front. Nothing here reads test rows in order to choose."""

from skerry_engine.selection.select import curve_among, select, select_among

__all__ = ["curve_among", "select", "select_among"]
