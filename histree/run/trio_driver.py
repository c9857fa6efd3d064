"""The trio driver: any number of environments, each on a `trio.abc.Stream`, feeding one session."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import trio

from histree.adapters.transports.links import Link, Transport
from histree.protocol.errors import ProtocolError
from histree.protocol.timeouts import DEFAULT_TIMEOUT, TICK_SECONDS
from histree.run.conversation import Conversation, Dialogue
from histree.run.session import Session

_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


async def explore_stream(session: Session, stream: trio.abc.Stream, timeout: float | None = DEFAULT_TIMEOUT) -> None:
    """Explore the environment at the far end of a stream, and close it. Several may share a session.

    It may be cancelled at any point: the session's learner then holds every step that was answered.
    """
    async with stream:
        await converse(Conversation(session, timeout), stream, lambda: session.tick(trio.current_time()))


async def converse(dialogue: Dialogue, stream: trio.abc.Stream, tick: Callable[[], object] = lambda: None) -> None:
    """Move a dialogue's bytes until it is finished. One watchdog serves for all steps: a deadline for each is dear."""

    async def watch() -> None:
        for ticks in count():
            await trio.sleep(TICK_SECONDS)
            tick()
            # Counted, not read from the clock, so that time for which we held up the loop is not blamed on the peer.
            await _send(stream, dialogue.tick(ticks * TICK_SECONDS))
            if dialogue.finished:
                nursery.cancel_scope.cancel()

    try:
        with _ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watch)
                outgoing = dialogue.begin()
                while not dialogue.finished:
                    await _send(stream, outgoing)
                    outgoing = b""
                    wait = dialogue.patience
                    data = await (_receive(stream) if wait == math.inf else _receive_within(stream, wait))
                    unread = isinstance(stream, _LinkStream) and stream.request_is_unread()
                    outgoing = dialogue.lull(wait, unread) if data is None else dialogue.receive(data, unread)
                nursery.cancel_scope.cancel()
    except Exception as error:
        with trio.move_on_after(TICK_SECONDS):
            await _send(stream, dialogue.farewell(error))
        raise
    with trio.move_on_after(dialogue.exit_seconds):
        await _send(stream, outgoing)
        if isinstance(stream, trio.abc.HalfCloseableStream):
            with suppress(*_GONE):
                await stream.send_eof()
        while data := await _receive(stream):
            dialogue.receive(data)


def drive_all(dialogues: list[Dialogue], transport: Transport, tick: Callable[[], object]) -> None:
    """Hold dialogues side by side. The first to fail ends the run, once the answers that are out have come."""
    session = dialogues[0].session
    threads = trio.CapacityLimiter(len(dialogues))
    failures: list[Exception] = []

    @contextmanager
    def ending_the_run() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            failures.append(error)
            session.abort()

    async def keep_time() -> None:
        with ending_the_run():
            while True:
                await trio.sleep(TICK_SECONDS)
                tick()

    async def work(dialogue: Dialogue) -> None:
        with ending_the_run():
            await _drive(dialogue, transport, threads)

    async def run() -> None:
        async with trio.open_nursery() as outer:
            outer.start_soon(keep_time)
            async with trio.open_nursery() as workers:
                for dialogue in dialogues:
                    workers.start_soon(work, dialogue)
            outer.cancel_scope.cancel()

    with _ungrouped():
        if trio.lowlevel.in_trio_run():  # a thread can have only one loop
            with ThreadPoolExecutor(1) as thread:
                thread.submit(trio.run, run).result()
        else:
            trio.run(run)
    if failures:
        raise failures[0]


async def _drive(dialogue: Dialogue, transport: Transport, threads: trio.CapacityLimiter) -> None:
    while link := await trio.to_thread.run_sync(transport.open, lambda: dialogue.session.over, limiter=threads):
        stream = _LinkStream(link, threads)
        try:
            try:
                await converse(dialogue, stream, stream.notice_death)
            except Exception:
                dialogue.session.abort()  # at once, for closing may take a while
                raise
            finally:
                await stream.aclose()
            if not dialogue.goes_on(link.exit_status):
                return
        except ProtocolError as error:
            link.blame(error)
            raise


class _LinkStream(trio.abc.HalfCloseableStream):
    def __init__(self, link: Link, threads: trio.CapacityLimiter) -> None:
        self._link = link
        self._threads = threads
        self.request_is_unread = link.request_is_unread

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        rest = bytes(data)
        while rest := self._link.write(rest):
            await self.wait_send_all_might_not_block()

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.wait_writable(self._link.writer)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.wait_readable(self._link.reader)
        return self._link.read()

    async def send_eof(self) -> None:
        self._link.end_output()

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(self._link.close, limiter=self._threads)

    def notice_death(self) -> None:
        if self._link.has_died():
            trio.lowlevel.notify_closing(self._link.reader)


async def _send(stream: trio.abc.Stream, data: bytes) -> None:
    if data:
        with suppress(*_GONE):  # what the peer last said tells more, and is still there to be read
            await stream.send_all(data)


async def _receive(stream: trio.abc.Stream) -> bytes:
    try:
        return bytes(await stream.receive_some())
    except _GONE:
        return b""


async def _receive_within(stream: trio.abc.Stream, seconds: float) -> bytes | None:
    with trio.move_on_after(seconds):
        return await _receive(stream)
    return None


@contextmanager
def _ungrouped() -> Iterator[None]:
    """Raise a nursery's failure as itself."""
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
