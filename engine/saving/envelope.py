"""A model file's bytes: versioned, checksummed msgpack."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any, Final

import msgpack

from histree.engine.errors import ModelFileError
from histree.engine.saving.fields import Fields, Saved, require

FORMAT_VERSION: Final = 2
_OPENING: Final = b"\x94\xa7histree"  # an array of four: "histree", version, checksum, body


def seal(fields: Fields) -> list[bytes]:
    """A file in pieces, which share the fields' arrays. A packer would copy what may be tens of megabytes."""
    pieces: list[bytes] = []
    _gather(fields, msgpack.Packer(), pieces)
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    header = msgpack.packb(FORMAT_VERSION) + msgpack.packb(checksum) + _bin_header(sum(map(len, pieces)))
    return [_OPENING, header, *pieces]


def _gather(value: object, packer: Any, pieces: list[bytes]) -> None:
    if isinstance(value, bytes):
        pieces += [_bin_header(len(value)), value]
    elif isinstance(value, dict):
        pieces.append(packer.pack_map_header(len(value)))
        for name, part in value.items():
            pieces.append(packer.pack(name))
            _gather(part, packer, pieces)
    else:
        pieces.append(packer.pack(value))


def _bin_header(size: int) -> bytes:
    return b"\xc6" + size.to_bytes(4, "big")


def unseal(data: object, migrated: Callable[[Saved], Fields]) -> Saved:
    """`migrated` turns a body of format 1 into one of today's."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ModelFileError(f"A saved model is bytes, not {type(data).__name__}.")
    if not _OPENING.startswith(bytes(data[: len(_OPENING)])):
        raise ModelFileError("This is not a histree model: it does not begin as one does.")
    _, version, checksum, body = _unpack(data, "The model is cut short or corrupt: it is not one whole message.")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelFileError(
            f"The model has format version {version}, from a newer histree. "
            f"This one reads up to version {FORMAT_VERSION}: upgrade it."
        )
    require(type(version) is int and version >= 1, "version")
    require(isinstance(body, bytes) and zlib.crc32(body) == checksum, "checksum")
    fields = _unpack(body, "The model is corrupt: its body is not msgpack.")
    return Saved(migrated(Saved(fields)) if version == 1 else fields)


def _unpack(data: object, complaint: str) -> Any:
    try:
        return msgpack.unpackb(data)
    except (ValueError, msgpack.UnpackException):
        raise ModelFileError(complaint) from None
