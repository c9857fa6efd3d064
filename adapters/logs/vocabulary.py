"""Turns the cells of one column into labels, and refuses those that are probably slips."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Final

import numpy as np

from histree.adapters.logs.batch import GAP, SPACE, Array, Column
from histree.adapters.logs.layout import Layout, listed
from histree.adapters.logs.source import Reading
from histree.engine.errors import InputError
from histree.engine.evidence.events import MAX_ACTIONS, MAX_RESPONSES
from histree.engine.words.labels import NOTHING, Label, quoted, to_label

_LIMITS: Final = {"action": MAX_ACTIONS, "response": MAX_RESPONSES}
_MISSING_LOOKALIKE: Final = re.compile(r"NA|[Nn]/[Aa]|NaN|nan|NULL|<NA>|#N/A|#[A-Z/0]+[!?]")
# As pandas and spreadsheets rewrite numbers. Others, such as 01 and 1.10, may be codes, and stay as they are.
_REWRITTEN_NUMBER: Final = re.compile(r"-?[0-9]{1,20}\.0+|-?[0-9](\.[0-9]{1,20})?[eE][+-][0-9]{2}")
_WHOLE_NUMBER: Final = re.compile(r"-?[0-9]{1,20}(\.0+)?")
NARROW: Final = {point + 0xFEE0: point for point in range(ord("!"), ord("~") + 1)}  # from full-width forms


class Vocabulary:
    """With `tidy`, for files: spaces around a label, its Unicode form, and 1 against 1.0 make no difference."""

    def __init__(self, role: str, layout: Layout, reading: Reading, known: Iterable[Label], *, tidy: bool) -> None:
        self.labels: list[Label] = []
        self._role, self._case, self._reading, self._tidy = role, layout.case, reading, tidy
        self._missing, self._numbers = set(layout.missing), layout.numbers
        self._spellings: dict[str, set[str]] = {}  # of each number in this log
        self._known = {label for label in known if isinstance(label, str)}
        self._by_key = {self._key(label): label for label in sorted(self._known)}
        self._warned_of_stops = False
        self._of_label: dict[Label, int] = {}
        self._of_cell: dict[Any, int] = {NOTHING: GAP}

    def indexes(self, column: Column, lines: Array) -> Array:
        """Each cell's index in `labels`, or GAP."""
        numbers = np.full(len(column.values), GAP, np.int32)
        for at in column.used():
            cell = column.values[at]
            try:
                numbers[at] = self._of_cell[cell]
            except (KeyError, TypeError):
                try:
                    numbers[at] = self._number(self._label(cell))
                except InputError as error:
                    raise self._reading.error(column.first_line(at, lines), str(error)) from None
                if cell.__hash__ is not None:
                    self._of_cell[cell] = int(numbers[at])
        indexes: Array = numbers[column.indexes]
        return indexes

    def _label(self, cell: Any) -> Any:
        if cell is SPACE:
            return " "
        if isinstance(cell, dict):
            raise InputError(f"the {self._role} is an object. Make it a string, a number or an array.")
        label = to_label(cell)
        if self._tidy and isinstance(label, str) and not self._is_exact(label):
            label = unicodedata.normalize("NFC", label.replace("\xa0", " ")).strip()
            if not label or label in self._missing:
                return NOTHING
            self._check_number(label)
            return label if label in self._known else self._first_spelling(label)
        return NOTHING if label in self._missing else label

    def _is_exact(self, label: str) -> bool:
        """A model learned live may know a label with spaces around it."""
        return label in self._known and bool(label.strip())

    def _check_number(self, label: str) -> None:
        """Programs turn 1 into 1.0. Where 1.00 stands beside either, the zeros may well mean something."""
        if self._numbers is None and _WHOLE_NUMBER.fullmatch(label):
            spellings = self._spellings.setdefault(self._key(label), set())
            spellings.add(label)
            if len(spellings) > 1 and any(".00" in each for each in spellings) and not spellings <= self._known:
                raise InputError(
                    f"the {self._role}s {listed(sorted(spellings))} may be one number or different codes. "
                    "Use --numbers fold if they are the same, or --numbers keep if they are not."
                )

    def _first_spelling(self, label: str) -> str:
        earlier = self._by_key.setdefault(self._key(label), label)
        if earlier != label and self._case is None and earlier.casefold() == label.casefold():
            whose = "the model's " if earlier in self._known else ""
            raise InputError(
                f"the {self._role} {quoted(label)} differs from {whose}{quoted(earlier)} only in letter case. "
                "Use --case fold if they are the same, or --case keep if they are not."
            )
        if earlier not in self._of_label:
            self._warn_of_slips(earlier)
        return earlier

    def _key(self, label: str) -> str:
        """Equal for spellings of one label."""
        label = label if label.isascii() else label.translate(NARROW)
        if self._numbers != "keep" and _REWRITTEN_NUMBER.fullmatch(label):
            return f"{Decimal(label).normalize():f}"
        return label if self._case == "keep" else label.casefold()

    def _warn_of_slips(self, label: str) -> None:
        said = f"{self._reading.name} has the {self._role} {quoted(label)}"
        if _MISSING_LOOKALIKE.fullmatch(label):
            self._reading.warnings.append(
                f"{said}, which was read as a label. If it marks a missing value, add --missing {quoted(label)}."
            )
        twin = self._by_key.get(self._key(label[:-1] if label.endswith(".") else label + "."))
        if twin and not self._warned_of_stops:
            self._warned_of_stops = True
            self._reading.warnings.append(f"{said} and also {quoted(twin)}. If they are the same, spell them alike.")

    def _number(self, label: Any) -> int:
        if label is NOTHING:
            return GAP
        if label not in self._of_label:
            if len(self.labels) == _LIMITS[self._role]:
                raise InputError(
                    f"there are over {len(self.labels):,} different {self._role}s, which is the limit. "
                    f"Check --{self._role}, and put continuous readings into bins first."
                )
            self._of_label[label] = len(self.labels)
            self.labels.append(label)
        return self._of_label[label]
