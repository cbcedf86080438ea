"""Every spec, result, event and error code of Skerry, defined once."""

from importlib.metadata import version

__version__ = version("skerry")
