"""Every spec, result, event and error code of Skerry, defined once."""

__version__ = "0.3.0"  # of both distributions
