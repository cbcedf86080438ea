"""The web page: static files that use only the public API."""

from skerry_service.web.pages import mount

__all__ = ["mount"]
