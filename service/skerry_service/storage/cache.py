"""A least-recently-used cache, bounded in bytes. A blob never changes, so none goes stale."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")

MOST_ENTRIES = 32


class Cache:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._loading: dict[str, threading.Lock] = {}
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], tuple[Value, int]]) -> Value:
        """`load` gives the value and its size. Threads that want the same key share one load."""
        with self._lock:
            loading = self._loading.setdefault(key, threading.Lock())
        try:
            with loading:
                entry = self._entries.get(key) or load()
                self._keep(key, entry)
                return entry[0]
        finally:
            self._loading.pop(key, None)

    def make_way(self, key: str, size: Callable[[], int]) -> None:
        """Lets go of everything if `key` is yet to be loaded, and would take over a quarter."""
        if self._entries and key not in self._entries and size() > self._capacity / 4:
            with self._lock:
                self._entries.clear()
            gc.collect()  # values that refer to themselves would keep their memory

    def _keep(self, key: str, entry: tuple[Any, int]) -> None:
        if entry[1] > self._capacity:
            return
        with self._lock:
            self._entries[key] = entry
            self._entries.move_to_end(key)
            while len(self._entries) > MOST_ENTRIES or self._size() > self._capacity:
                self._entries.popitem(last=False)

    def _size(self) -> int:
        return sum(size for _, size in self._entries.values())
