"""A model file's bytes: versioned, checksummed msgpack."""

from __future__ import annotations

import zlib
from typing import Any, Final

import msgpack

from histree.engine.errors import ModelFileError
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.saving.format1 import migrated

FORMAT_VERSION: Final = 2
_OPENING: Final = b"\x94\xa7histree"  # an array of four: "histree", version, checksum, body


def seal(fields: Fields) -> bytes:
    packer = msgpack.Packer(autoreset=False)
    packer.pack(fields)
    body = packer.getbuffer()
    # The body's bin 32 header is written here, which saves two copies of what may be tens of megabytes.
    header = msgpack.packb(FORMAT_VERSION) + msgpack.packb(zlib.crc32(body)) + b"\xc6" + len(body).to_bytes(4, "big")
    return b"".join([_OPENING, header, body])


def unseal(data: object) -> Saved:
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
