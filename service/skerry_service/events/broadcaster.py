"""Follows the event log once for the whole process, and feeds every open stream from that."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

from fastapi.sse import format_sse_event

from skerry_schema.base import FINAL_STATUSES
from skerry_schema.errors import Refusal
from skerry_schema.jobs import Event
from skerry_service.events import store as event_store
from skerry_service.storage.database import Database
from skerry_service.storage.shared_reads import SharedReads

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2  # for what other processes write; this one's writes wake the broadcaster at once
PING_SECONDS = 15
PAGE = 500
_PING = b": ping\n\n"


class Message(NamedTuple):
    id: int
    subject: str
    is_final: bool
    wire: bytes  # encoded once, for all streams


Subscription = asyncio.Queue[Message | None]  # None wakes a stream, to find itself closed


class Broadcaster:
    """Polls the event log, and passes each event to the streams that subscribe to its subject."""

    def __init__(self, database: Database, reads: SharedReads) -> None:
        self._database, self._reads = database, reads
        self._subscriptions: dict[Subscription, frozenset[str]] = {}
        self._written = asyncio.Event()
        self._closed = False

    @property
    def open_streams(self) -> int:
        return len(self._subscriptions)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            loop.call_soon_threadsafe(self._written.set)

        with self._database.read() as connection:
            follower = asyncio.create_task(self._follow(event_store.latest_id(connection)))
        self._database.after_write.append(wake)
        yield
        self._database.after_write.remove(wake)
        follower.cancel()

    def close(self) -> None:
        """End every stream, so that the server can stop. Clients resume elsewhere, or later."""
        self._closed = True
        for subscription in self._subscriptions:
            subscription.put_nowait(None)

    async def stream(
        self, subject: str, after: int, parts: Collection[str] = ()
    ) -> AsyncIterator[bytes]:
        """Server-sent events of `subject` and its `parts`, up to the final status of `subject`."""
        subjects = frozenset([subject, *parts])
        with self._subscribed(subjects) as subscription, suppress(Refusal):  # clients reconnect
            if await self._reads.run(self._ended_by, subject, after):
                return
            async for messages in self._batches(subjects, after, subscription):
                wires = []
                for message in messages:
                    if message.id > after:  # the subscription repeats the end of the backlog
                        after = message.id
                        wires.append(message.wire)
                    if message.subject == subject and message.is_final:
                        yield b"".join(wires)
                        return
                yield b"".join(wires) or _PING

    async def _batches(
        self, subjects: frozenset[str], after: int, subscription: Subscription
    ) -> AsyncIterator[list[Message]]:
        """The stored events after that id, then live ones. An empty list marks a long silence."""
        while backlog := await self._reads.run(self._read, after, subjects):
            yield backlog
            if len(backlog) < PAGE:
                break
            after = backlog[-1].id
        while not self._closed:
            try:
                async with asyncio.timeout(PING_SECONDS):
                    live = await subscription.get()
            except TimeoutError:
                live = None
            yield [live] if live else []

    @contextmanager
    def _subscribed(self, subjects: frozenset[str]) -> Iterator[Subscription]:
        subscription = Subscription()
        self._subscriptions[subscription] = subjects
        try:
            yield subscription
        finally:
            del self._subscriptions[subscription]

    async def _follow(self, cursor: int) -> None:
        while True:
            self._written.clear()
            messages = await self._read_or_wait(cursor)
            for message in messages:
                cursor = message.id
                self._deliver(message)
            if len(messages) < PAGE:
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._written.wait()

    async def _read_or_wait(self, cursor: int) -> list[Message]:
        try:
            return await self._reads.run(self._read, cursor)
        except Refusal as refusal:
            logger.warning("events.delayed", extra={"reason": refusal.detail})
            return []

    def _deliver(self, message: Message) -> None:
        for subscription, subjects in self._subscriptions.items():
            if message.subject in subjects:
                subscription.put_nowait(message)

    def _read(self, after: int, subjects: frozenset[str] | None = None) -> list[Message]:
        with self._database.read() as connection:
            return [
                _message(*entry) for entry in event_store.read(connection, after, subjects, PAGE)
            ]

    def _ended_by(self, subject: str, event_id: int) -> bool:
        with self._database.read() as connection:
            last = event_store.last(connection, subject)
        return last is None or (last.status in FINAL_STATUSES and last.id <= event_id)


def _message(subject: str, event: Event) -> Message:
    wire = format_sse_event(id=str(event.id), event=event.type, data_str=event.model_dump_json())
    return Message(event.id, subject, event.status in FINAL_STATUSES, wire)
