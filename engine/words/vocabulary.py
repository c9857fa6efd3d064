"""One alphabet in the user's labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.errors import InputError
from histree.engine.evidence.events import MAX_ACTIONS, MAX_RESPONSES
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.words.codes import Code
from histree.engine.words.labels import quoted, to_label

ABSENT: Final = -1


@final
class Vocabulary:
    """Labels numbered from 0. `kind` is "action" or "response". With labels of None it is open."""

    def __init__(self, kind: str, labels: object, codes: object = None) -> None:
        self.kind = kind
        self.is_open = labels is None
        self.labels: list[Any] = []
        self._numbers: dict[object, int] = {}
        self._limit: i64 = MAX_ACTIONS if kind == "action" else MAX_RESPONSES
        if not self.is_open:
            self._declare(labels)
        self.code: Code | None = None
        if codes is not None:
            self.code = codes if isinstance(codes, Code) else Code(codes)
            if self.is_open or len(self.code.words) != len(self.labels):
                raise InputError(
                    f"There are {len(self.code.words):,} {kind} codes for {len(self.labels):,} declared {kind}s. "
                    "Give one word for each."
                )

    def _declare(self, labels: object) -> None:
        for value in listed(labels, f"The {self.kind}s"):
            number = self.find(value)
            if number != ABSENT:
                raise InputError(
                    f"The {self.kind} {quoted(value)} is a duplicate of {quoted(self.labels[number])}. "
                    "Declare each label once."
                )
            self.add(value)
        if not self.labels:
            raise InputError(f"The alphabet of {self.kind}s is empty. Declare at least one {self.kind}.")

    def size(self) -> i64:
        return len(self.labels)

    def find(self, value: object) -> i64:
        """A label's number, or ABSENT."""
        try:
            number = self._numbers.get(value)
        except (TypeError, ValueError):  # a list or an array, or a tuple that holds one
            number = None
        if number is None:
            number = self._numbers.get(to_label(value))
        return ABSENT if number is None else number

    def number(self, value: object) -> i64:
        """A label's number. An open alphabet takes in a new label."""
        number = self.find(value)
        if number != ABSENT:
            return number
        if not self.is_open:
            raise self.unknown(value)
        return self.add(value)

    def subset(self, values: object) -> vec[i64]:
        """The numbers of the allowed actions, in rising order."""
        given = list(listed(values, "The allowed actions"))
        if not given:
            raise InputError("The list of allowed actions is empty. Allow at least one, or start a new episode.")
        numbers: set[int] = {self.find(value) for value in given}
        if len(given) == self.size() and self._looks_like_flags(given, len(numbers)):
            raise InputError("Allowed actions are listed, not flagged. For a mask, use numpy.flatnonzero(mask).")
        if ABSENT in numbers:
            raise self.unknown(next(value for value in given if self.find(value) == ABSENT))
        return vec[i64](sorted(numbers))

    def _looks_like_flags(self, values: list[object], distinct: int) -> bool:
        """Since False equals 0, a mask would pass for a list of the actions 0 and 1."""
        labels = [to_label(value) for value in values]
        if not all(label in (0, 1) for label in labels):
            return False
        return distinct < len(labels) or (isinstance(labels[0], bool) and not isinstance(self.labels[0], bool))

    def unknown(self, value: object) -> InputError:
        known = ", ".join([quoted(label) for label in self.labels[:8]]) + (", ..." if self.size() > 8 else "")
        advice = "" if self.kind == "action" else " Declare it, or leave the responses undeclared to accept any."
        return InputError(f"Unknown {self.kind} {quoted(value)}: it is outside the alphabet ({known}).{advice}")

    def add(self, value: object) -> i64:
        label = to_label(value)
        if self.size() == self._limit:
            raise InputError(
                f"There are more than {self._limit:,} different {self.kind}s, which is the limit. "
                "Continuous readings need binning: round them, or map them to a few ranges."
            )
        self._numbers[label] = len(self.labels)
        self.labels.append(label)
        return self.size() - 1

    def shrink(self, size: i64) -> None:
        """Forget the labels that a failed call brought in."""
        while self.size() > size:
            del self._numbers[self.labels.pop()]

    def words(self) -> list[str] | None:
        return None if self.code is None else [str(word) for word in self.code.words]

    def word_lengths(self) -> vec[i64]:
        return vec[i64]([len(word) for word in self.words() or []])

    def renamed(self, labels: list[Any]) -> Vocabulary:
        """As open as this one, with other labels, which may hold marks."""
        twin = Vocabulary(self.kind, None)
        twin.is_open, twin.labels = self.is_open, labels
        twin._numbers = {label: number for number, label in enumerate(labels)}
        return twin

    def copy(self) -> Vocabulary:
        twin = Vocabulary(self.kind, None)
        twin.is_open = self.is_open
        twin.code = self.code
        twin.labels = list(self.labels)
        twin._numbers = dict(self._numbers)
        return twin

    def dump(self) -> Fields:
        return {"labels": self.labels, "open": self.is_open, "codes": self.words()}

    @staticmethod
    def load(saved: Saved, kind: str, size: i64) -> Vocabulary:
        labels = saved.items("labels")
        is_open = saved.flag("open")
        require(len(labels) == size, f"list of {kind}s")
        try:
            vocabulary = Vocabulary(kind, None if is_open and not labels else labels, saved.raw("codes"))
        except InputError:
            require(False, f"list of {kind}s")
            raise
        vocabulary.is_open = is_open
        return vocabulary


def listed(values: object, what: str) -> Iterable[object]:
    """Labels in a stable order. A set has none, and a seed must give one run under any hash seed."""
    if isinstance(values, set | frozenset):
        return sorted(values, key=repr)
    if not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list of labels, not {quoted(values)}.")
    return values
