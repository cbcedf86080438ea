"""Keys take turns at a few places."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """A free place goes to the key that holds the fewest, and among those to each in turn.

    With `is_shared`, the last place is kept for a key that holds none, so that no key has to wait
    for another's long work. Use it on the event loop only.
    """

    def __init__(self, places: int, is_shared: bool) -> None:
        self._places, self._kept = places, int(is_shared)
        self._holding = Counter[str]()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    def waiting(self, key: str) -> int:
        return len(self._waiting.get(key, ()))

    @contextmanager
    def queue(self, key: str) -> Iterator[asyncio.Future[None]]:
        """A future that is done when the turn comes. Leaving gives up the place, or the wait."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, deque()).append(turn)
        self._grant()
        try:
            yield asyncio.shield(turn)  # a cancelled wait must not pass for a turn
        finally:
            line = self._waiting.pop(key, deque())
            if turn.done():
                self._holding[key] -= 1
            else:
                line.remove(turn)
            if line:
                self._waiting[key] = line  # behind the other keys
            self._grant()

    def _grant(self) -> None:
        while self._waiting:
            key = min(self._waiting, key=self._holding.__getitem__)
            if self._places - self._holding.total() <= (self._kept if self._holding[key] else 0):
                return
            self._holding[key] += 1
            self._waiting[key].popleft().set_result(None)
            if not self._waiting[key]:
                del self._waiting[key]
