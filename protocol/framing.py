"""Cuts a byte stream into msgpack maps, within limits of size and nesting.

msgpack's streaming unpacker takes printed text for integers, trusts the sizes in headers, and has no limit for one
message. So headers are walked here, and msgpack is given only whole messages that are known to be within bounds.
"""

from __future__ import annotations

from typing import Any, Final

import msgpack

from histree.engine.words.labels import quoted
from histree.protocol.errors import ProtocolError

MAX_MESSAGE_BYTES: Final = 16 * 2**20
MAX_MESSAGE_NESTING: Final = 64

_MAP_HEADERS: Final = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])


def _layouts() -> list[tuple[int, int, int, int]]:
    """For each first byte: the size without contents, the bytes that hold a count, a count of its own, and the
    values that each counted thing brings (0 where bytes are counted, 1 in an array, 2 in a map)."""
    table = [(1, 0, 0, 0)] * 256
    for first, counts, values in ((0x80, 16, 2), (0x90, 16, 1), (0xA0, 32, 0)):  # fixmap, fixarray, fixstr
        table[first : first + counts] = [(1, 0, count, values) for count in range(counts)]
    table[0xC4:0xC7] = table[0xD9:0xDC] = [(1 + width, width, 0, 0) for width in (1, 2, 4)]  # bin, str
    table[0xC7:0xCA] = [(2 + width, width, 0, 0) for width in (1, 2, 4)]  # ext
    table[0xCA:0xD4] = [(1 + size, 0, 0, 0) for size in (4, 8, 1, 2, 4, 8, 1, 2, 4, 8)]  # float, uint, int
    table[0xD4:0xD9] = [(2 + size, 0, 0, 0) for size in (1, 2, 4, 8, 16)]  # fixext
    table[0xDC:0xE0] = [(1 + width, width, 0, values) for values in (1, 2) for width in (2, 4)]  # array, map
    return table


_LAYOUTS: Final = _layouts()


class Framer:
    """Takes bytes cut anywhere, and gives the bytes of one whole message at a time."""

    def __init__(self) -> None:
        self.buffer = bytearray()
        self._walked = 0
        self._missing = [1]  # the values that each open container still lacks; the message itself is the first

    def next_frame(self) -> bytes | None:
        """The next message, or None until more of it has come. Each header is read once."""
        buffer, missing, at = self.buffer, self._missing, self._walked
        if not buffer:
            return None
        if buffer[0] not in _MAP_HEADERS:
            raise _stray(bytes(buffer[:200]))
        end = len(buffer)
        while missing and at < end:
            size, width, count, values = _LAYOUTS[buffer[at]]
            if width:
                if at + width >= end:
                    break
                count = int.from_bytes(buffer[at + 1 : at + 1 + width])
            at += size
            if at + count * (values or 1) > MAX_MESSAGE_BYTES:
                raise _too_large()
            missing[-1] -= 1
            if values:
                if len(missing) > MAX_MESSAGE_NESTING:
                    raise ProtocolError("nesting", f"sent a message over the nesting limit of {MAX_MESSAGE_NESTING}.")
                missing.append(count * values)
            else:
                at += count
            while missing and not missing[-1]:
                missing.pop()
        if missing or at > end:
            self._walked = at
            return None
        frame = bytes(buffer[:at])
        del buffer[:at]
        self._walked = 0
        missing.append(1)
        return frame


class _Extension:
    """Stands for an extension type, which msgpack would hand over as a tuple, and so as a label."""

    def __init__(self, code: int, data: bytes) -> None:
        self._code = code

    def __repr__(self) -> str:
        return f"<msgpack extension {self._code}>"


def unpack(frame: bytes) -> dict[Any, Any]:
    try:
        entries: dict[Any, Any] = msgpack.unpackb(frame, use_list=False, strict_map_key=False, ext_hook=_Extension)
    except UnicodeDecodeError:
        raise ProtocolError("framing", "sent a string that is not UTF-8. Send raw bytes as msgpack's bin.") from None
    except (ValueError, TypeError, msgpack.UnpackException):
        raise ProtocolError("framing", f"sent bytes that are not valid msgpack: {quoted(frame[:200])}.") from None
    return entries


def pack(entries: dict[str, Any]) -> bytes:
    frame: bytes = msgpack.packb(entries)
    if len(frame) > MAX_MESSAGE_BYTES:
        raise _too_large()
    return frame


def _too_large() -> ProtocolError:
    return ProtocolError("size", f"sent a message over the size limit of {MAX_MESSAGE_BYTES // 2**20} MiB.")


def _stray(data: bytes) -> ProtocolError:
    if data[0] >= 0x80 and not 0xE0 <= data[0] <= 0xF4 and not 0xC2 <= data[0] <= 0xC3:  # these begin UTF-8 text
        return ProtocolError("framing", f"sent {quoted(data)}, where a msgpack map was expected.")
    text = data.decode(errors="replace")
    return ProtocolError(
        "text",
        f"wrote {quoted(text.strip().partition(chr(10))[0] or text)}, where a message was expected.\n"
        "Print to standard error, or serve it with histree.serve(), which does that for you. "
        "For a program that speaks lines of text, use --lines.",
    )
