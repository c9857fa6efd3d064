"""The wire with no socket or process, for tests: the same bytes, to an environment in memory."""

from __future__ import annotations

import trio

from histree.adapters.environment import Environment
from histree.adapters.responder import Responder


class MemoryWire(trio.abc.HalfCloseableStream):
    """The learner's end of a stream to an environment. It hands over at most `chunk` bytes at a time."""

    def __init__(self, environment: Environment, chunk: int | None = None) -> None:
        self._responder = Responder(environment)
        self._chunk = chunk
        self._pending = bytearray(self._responder.begin())
        self._arrived = trio.Event()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await trio.lowlevel.checkpoint()
        size = self._chunk or len(data) or 1
        for at in range(0, len(data), size):
            self._deliver(bytes(data[at : at + size]))

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint()
        while not self._pending and not self._responder.finished:
            self._arrived = trio.Event()
            await self._arrived.wait()
        data = bytes(self._pending[: self._chunk][:max_bytes])
        del self._pending[: len(data)]
        return data

    async def send_eof(self) -> None:
        self._deliver(b"")
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        await self.send_eof()

    def _deliver(self, data: bytes) -> None:
        if not self._responder.finished:
            self._pending += self._responder.receive(data)
            self._arrived.set()
