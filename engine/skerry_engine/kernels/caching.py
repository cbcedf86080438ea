"""Numba's cache of compiled kernels, keyed by all that they are built from, and never required."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching

from skerry_schema import __version__


class _ReadOnly:
    """Where no folder is writable, kernels that were cached earlier can still be read."""

    def ensure_cache_path(self) -> None:
        pass


class _ReadOnlyNamedFolder(_ReadOnly, caching.UserProvidedCacheLocator):
    pass


class _ReadOnlyBesideSource(_ReadOnly, caching.InTreeCacheLocator):
    pass


class _Implementation(caching.CompileResultCacheImpl):
    _locator_classes = [  # noqa: RUF012 - as Numba declares it
        *caching.CompileResultCacheImpl._locator_classes,
        _ReadOnlyNamedFolder,
        _ReadOnlyBesideSource,
    ]


class KernelCache(caching.FunctionCache):
    """Numba's own notices a change only to the kernel's file, and fails if it cannot write."""

    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = sorted(_source_files(function.__module__, set()))
        stamp = __version__, [hashlib.sha256(path.read_bytes()).digest() for path in sources]
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, stamp
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):  # as for another user's folder
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # the next process compiles it again
            super().save_overload(signature, compiled)


def _source_files(module: str, found: set[Path]) -> set[Path]:
    """Adds the module's file, and those of the compiled helpers that it imports, and theirs."""
    path = Path(inspect.getfile(sys.modules[module]))
    if path not in found:
        found.add(path)
        for value in list(vars(sys.modules[module]).values()):
            if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
                _source_files(value.__wrapped__.__module__, found)
    return found
