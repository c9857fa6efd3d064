"""The blocking driver, for a single environment. It costs a few microseconds a step, where trio costs tens."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

from histree.adapters.transports.links import Link, Transport
from histree.protocol.errors import ProtocolError
from histree.protocol.timeouts import TICK_SECONDS
from histree.run.conversation import Dialogue


def drive(dialogue: Dialogue, transport: Transport, tick: Callable[[], object]) -> None:
    """Hold a dialogue, over as many links as it asks for, and leave nothing open."""
    while link := transport.open(lambda: dialogue.session.over):
        try:
            try:
                _converse(dialogue, link, tick)
            except Exception as error:
                link.write(dialogue.farewell(error))
                raise
            finally:
                link.close()
            if not dialogue.goes_on(link.exit_status):
                return
        except ProtocolError as error:
            link.blame(error)
            raise


def _converse(dialogue: Dialogue, link: Link, tick: Callable[[], object]) -> None:
    readable, read, write, receive = link.readable, link.read, link.write, dialogue.receive
    outgoing = dialogue.begin()
    tick_at = monotonic() + TICK_SECONDS
    while not dialogue.finished:
        if outgoing and (outgoing := write(outgoing)):
            outgoing = link.write_all(outgoing, TICK_SECONDS)
        wait = 0 if outgoing else dialogue.patience if dialogue.patience < TICK_SECONDS else TICK_SECONDS
        if readable(wait):
            outgoing += receive(read(), link.request_is_unread())
        elif link.has_died():
            outgoing += receive(b"", link.request_is_unread())
        elif wait:
            outgoing += dialogue.lull(wait, link.request_is_unread())
        if (now := monotonic()) >= tick_at:
            outgoing += dialogue.tick(now)
            tick()
            tick_at = monotonic() + TICK_SECONDS
    link.write(outgoing)
    _see_out(dialogue, link)


def _see_out(dialogue: Dialogue, link: Link) -> None:
    link.end_output()
    deadline = monotonic() + dialogue.exit_seconds
    while monotonic() < deadline and not link.has_died():
        if link.readable(TICK_SECONDS):
            if not (data := link.read()):
                return
            dialogue.receive(data)
