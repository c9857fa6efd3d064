"""The saved form: versioned, checksummed msgpack, with every field checked as it is read."""

from __future__ import annotations

import zlib
from typing import Any, Final, final

import msgpack
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.errors import ModelFileError

FORMAT_VERSION: Final = 1
HUGE: Final = (1 << 62) - 1
_OPENING: Final = b"\x94\xa7histree"  # an array of four: "histree", version, checksum, body

Fields = dict[str, object]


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
    require(type(version) is int and version == FORMAT_VERSION, "version")
    require(isinstance(body, bytes) and zlib.crc32(body) == checksum, "checksum")
    return Saved(_unpack(body, "The model is corrupt: its body is not msgpack."))


def _unpack(data: object, complaint: str) -> Any:
    try:
        return msgpack.unpackb(data)
    except (ValueError, msgpack.UnpackException):
        raise ModelFileError(complaint) from None


def require(holds: bool, name: str) -> None:
    if not holds:
        raise ModelFileError(f"The model is corrupt: its {name} is wrong.")


def packed(array: object) -> bytes:
    """The bytes of a vec."""
    view: Any = array
    return bytes(memoryview(view))


@final
class Saved:
    """A map of saved fields. A range includes both of its ends, and a length of -1 allows any."""

    def __init__(self, fields: object) -> None:
        require(isinstance(fields, dict), "layout")
        assert isinstance(fields, dict)
        self._fields: dict[object, object] = fields

    def has(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def raw(self, name: str) -> object:
        require(name in self._fields, name)
        return self._fields[name]

    def part(self, name: str) -> Saved:
        return Saved(self.raw(name))

    def items(self, name: str) -> list[object]:
        value = self.raw(name)
        require(isinstance(value, list), name)
        assert isinstance(value, list)
        return value

    def flag(self, name: str) -> bool:
        value = self.raw(name)
        require(isinstance(value, bool), name)
        return bool(value)

    def integer(self, name: str, low: int = 0, high: int = HUGE) -> i64:
        value = self.raw(name)
        require(isinstance(value, int) and low <= value <= high, name)
        assert isinstance(value, int)
        return value

    def number(self, name: str, low: float = 0.0, high: float = 1e300) -> float:
        value = self.raw(name)
        require(isinstance(value, float) and low <= value <= high, name)
        assert isinstance(value, float)
        return value

    def integers(self, name: str, length: i64, low: i64 = 0, high: i64 = HUGE) -> vec[i64]:
        array = vec[i64](self._words(name, length).cast("q"))
        for value in array:
            require(low <= value <= high, name)
        return array

    def floats(self, name: str, length: i64, low: float = 0.0, high: float = 1e300) -> vec[float]:
        array = vec[float](self._words(name, length).cast("d"))
        for value in array:
            require(low <= value <= high, name)
        return array

    def _words(self, name: str, length: i64) -> Any:
        value = self.raw(name)
        require(isinstance(value, bytes) and len(value) % 8 == 0 and (length < 0 or len(value) == 8 * length), name)
        assert isinstance(value, bytes)
        return memoryview(value)
