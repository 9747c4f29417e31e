"""Wake whoever waits for an action or for work. A notice is only a hint to read the database.

Every waiter also polls, so a lost notice, or a NATS that is down, costs time and nothing else.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg

WORK = "work"
CANCEL = "cancel"
SUBJECT = "hermes.operator.notices"

log = logging.getLogger(__name__)


class Notices:
    def __init__(self, poll_s: float) -> None:
        self.poll_s = poll_s
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self._nats = Client()
        self._outbox: asyncio.Queue[str] = asyncio.Queue(maxsize=10_000)

    @property
    def shared(self) -> bool:
        return bool(self._nats.is_connected)

    def send(self, *topics: str) -> None:
        for topic in topics:
            self.wake(topic)
            if self.shared and not self._outbox.full():
                self._outbox.put_nowait(topic)

    def wake(self, topic: str) -> None:
        """In this daemon only."""
        for event in self._waiters.get(topic, ()):
            event.set()

    @contextlib.contextmanager
    def watch(self, *topics: str) -> Iterator[Callable[[float], Awaitable[None]]]:
        """Gives a pause that a notice cuts short, even one sent since the last pause ended."""
        event = asyncio.Event()

        async def pause(at_most_s: float) -> None:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(at_most_s, self.poll_s)):
                    await event.wait()
            event.clear()

        for topic in topics:
            self._waiters[topic].add(event)
        try:
            yield pause
        finally:
            for topic in topics:
                self._waiters[topic].discard(event)
                if not self._waiters[topic]:
                    del self._waiters[topic]

    async def share(self, url: str) -> None:
        """Exchange notices with other daemons until cancelled. NATS may come and go."""
        last_problem = ""

        async def receive(message: Msg) -> None:
            self.wake(message.data.decode(errors="replace"))

        async def report(error: Exception) -> None:
            nonlocal last_problem
            if last_problem != (last_problem := type(error).__name__):
                log.warning("NATS is unavailable (%s), so the database is polled", last_problem)

        while True:
            self._nats = Client()
            try:
                await self._nats.connect(
                    url, no_echo=True, allow_reconnect=False, error_cb=report, connect_timeout=5
                )
                await self._nats.subscribe(SUBJECT, cb=receive)
                last_problem = ""
                await self._forward()
            except (nats.errors.Error, OSError) as error:
                await report(error)
            finally:
                with contextlib.suppress(Exception):
                    await self._nats.close()
            await asyncio.sleep(1)

    async def _forward(self) -> None:
        while self.shared:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._nats.publish(SUBJECT, (await self._outbox.get()).encode())
