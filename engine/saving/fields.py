"""The fields of a saved part, each checked as it is read."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.errors import ModelFileError

HUGE: Final = (1 << 62) - 1

Fields = dict[str, object]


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
