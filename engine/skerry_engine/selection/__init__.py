"""From a front to one operating point. Nothing here looks at test rows in order to choose."""

from skerry_engine.selection.choosing import select, select_among, warm_up

__all__ = ["select", "select_among", "warm_up"]
