"""Puts the routes and the runner together as one process."""

from skerry_service.server.process import serve

__all__ = ["serve"]
