"""The optional number that ties a reply to its request."""

from __future__ import annotations

from typing import Any, Final

import msgpack

from histree.engine.words.labels import quoted
from histree.protocol.errors import ProtocolError

KEY: Final = "id"
_NUMBERS: Final = 2**31  # so that any language holds one
_PACKED_KEY: Final = msgpack.packb(KEY)


class Numbering:
    """The learner numbers its first request, and goes on if the reply echoes that. The environment echoes any number.

    `tail` is the entry with which the next message will end, if it is numbered as expected and writes that last. So the
    bytes before it can be remembered like those of a message with no number.
    """

    def __init__(self, asks: bool) -> None:
        self.echoed = False
        self.tail = b""
        self._pack = msgpack.Packer().pack
        self._number = 0
        if asks:
            self._expect(0)

    def advance(self) -> None:
        """A reply has passed."""
        if self.tail:
            self._expect((self._number + 1) % _NUMBERS)

    def take_request(self, entries: dict[Any, Any]) -> None:
        if KEY not in entries:
            self.tail = b""
        elif type(entries[KEY]) is int:
            self._expect(entries[KEY])
        else:
            raise ProtocolError("message", f"gave {KEY} = {quoted(entries[KEY])}. It must be an integer.")

    def take_reply(self, entries: dict[Any, Any]) -> None:
        if not self.tail:
            return
        if entries.get(KEY) == self._number:
            self.echoed = True
        elif not self.echoed:
            self.tail = b""
        else:
            bore = f"the {KEY} {quoted(entries[KEY])}" if KEY in entries else f"no {KEY}"
            raise ProtocolError(
                "unasked",
                f"answered twice, or lost count: a reply with {bore} came where request {self._number} was waiting. "
                f"Each request gets one reply, with the same {KEY}.",
            )

    def stamped(self, frame: bytes) -> bytes:
        """A small map, with the number as one more entry."""
        return bytes((frame[0] + 1,)) + frame[1:] + self.tail if self.tail else frame

    def _expect(self, number: int) -> None:
        self._number = number
        self.tail = _PACKED_KEY + self._pack(number)
