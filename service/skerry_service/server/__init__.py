"""Puts the routes and the runner together as one process."""

import logging

from skerry_schema import __version__
from skerry_service.config.settings import Settings
from skerry_service.operations import logs

__all__ = ["serve"]


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Call it on the main thread, with which Ray lives and dies."""
    logs.configure(settings.log_level)
    logging.getLogger(__name__).info("server.starting", extra={"version": __version__})
    # Imported after that line, since it takes seconds, or a minute if the kernels must compile.
    from skerry_service.server.process import run

    run(settings)
