"""Keeps a fit on one thread, as islands already fill the cores."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


def one_thread(module: str) -> AbstractContextManager[object]:
    """Limits the BLAS and OpenMP libraries that `module` brings, and any loaded before it."""
    return _controller(module).limit(limits=1)


@cache
def _controller(module: str) -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit, so it is done once."""
    import_module(module)
    return ThreadpoolController()
