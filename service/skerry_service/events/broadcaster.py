"""Follows the event log once for the whole process, and feeds every open stream from that."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

from fastapi.concurrency import run_in_threadpool
from fastapi.sse import ServerSentEvent

from skerry_schema.base import FINAL_STATUSES
from skerry_schema.errors import Refusal
from skerry_schema.jobs import Event
from skerry_service.events import store as event_store
from skerry_service.storage.database import Database

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2  # for what other processes write; this one's writes wake the broadcaster at once
PAGE = 500


class Message(NamedTuple):
    id: int
    subject: str
    is_final: bool
    event: ServerSentEvent


Subscription = asyncio.Queue[Message | None]


class Broadcaster:
    """Polls the event log, and passes each event to the streams that subscribe to its subject."""

    def __init__(self, database: Database) -> None:
        self._database = database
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
    ) -> AsyncIterator[ServerSentEvent]:
        """The events of `subject` and of its `parts`, up to the final status of `subject`."""
        subjects = frozenset([subject, *parts])
        with self._subscribed(subjects) as subscription, suppress(Refusal):  # clients reconnect
            if await run_in_threadpool(self._ended_by, subject, after):
                return
            async for message in self._messages(subjects, after, subscription):
                if message.id > after:
                    yield message.event
                if message.subject == subject and message.is_final:
                    return

    async def _messages(
        self, subjects: frozenset[str], after: int, subscription: Subscription
    ) -> AsyncIterator[Message]:
        replayed = 0
        while backlog := await run_in_threadpool(self._read, after, subjects):
            after = replayed = backlog[-1].id
            for stored in backlog:
                yield stored
        while not self._closed and (live := await subscription.get()):
            if live.id > replayed:  # the subscription filled while the backlog was read
                yield live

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
            return await run_in_threadpool(self._read, cursor)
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
    wire = ServerSentEvent(id=str(event.id), event=event.type, raw_data=event.model_dump_json())
    return Message(event.id, subject, event.status in FINAL_STATUSES, wire)
