"""Takes the wanted columns from the rows of a CSV or TSV file, keeping each row's line and refusing malformed ones."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count
from operator import iadd
from typing import Any, Final

import numpy as np

from histree.adapters.logs.batch import Array, Column
from histree.adapters.logs.header import Header, split_rows
from histree.adapters.logs.source import MAX_LINE, Reading

_CELLS: Final = 2**14  # split at a time: so many strings stay in the processor's cache
_LEAST_ROWS: Final = 256


@dataclass(frozen=True)
class Table:
    header: Header
    positions: list[int]
    reading: Reading
    ragged: bool = False  # whether a row may stop short
    time: int | None = None  # a position whose cells seldom recur, and so are not compared

    def read(self, blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[Array, list[Column]]]:
        """The lines and the wanted columns of the rows that are not empty."""
        unclosed: list[str] = []
        for line, block in blocks:
            texts, found = block.removesuffix("\n").split("\n"), []
            columns = [_Gathered(compared=position != self.time) for position in self.positions]
            done = 0
            while done < len(texts):
                # At least as many new lines as old, so that a long quote is not split again and again.
                at, done = done, done + max(_CELLS // len(self.header.names), _LEAST_ROWS, len(unclosed))
                rows = _Rows(unclosed + texts[at:done], self.header.separator)
                lines, unclosed = rows.lines + line + at - len(unclosed), rows.unclosed
                if (stray := rows.stray_quote()) is not None:
                    raise self._unclosed_quote(lines[stray])
                kept = self._filled(rows, self._data_rows(rows, lines))
                found.append(lines[kept])
                for position, column in zip(self.positions, columns, strict=True):
                    column.add(rows.column(position, kept))
            if any(map(len, found)):
                yield np.concatenate(found), [column.whole() for column in columns]
            if sum(map(len, unclosed)) > MAX_LINE:
                break
        if unclosed:
            raise self._unclosed_quote(lines[-1])

    def _data_rows(self, rows: _Rows, lines: Array) -> Array:
        fitting = rows.widths == len(self.header.names)
        odd = np.flatnonzero(~fitting & (rows.widths > 0))
        fitting[odd] = list(map(self._is_data, lines[odd].tolist(), rows.cells_of(odd)))
        return np.flatnonzero(fitting)

    def _is_data(self, line: int, row: list[str]) -> bool:
        """Judge a row that is not as wide as the header. Empty cells at the end of either do not count."""
        names = self.header.names
        if not "".join(row).strip() or (len(row) == 1 and row[0].startswith("#")):
            return False
        if "".join(row[len(names) :] + ([] if self.ragged else names[len(row) :])).strip():
            advice = "Put a cell that holds the separator in quotes." if len(row) > len(names) else "Complete the row."
            raise self.reading.error(
                line, f"the row has {len(row)} cell{'s' * (len(row) != 1)}, and the header has {len(names)}. {advice}"
            )
        return True

    def _filled(self, rows: _Rows, kept: Array) -> Array:
        """Without the rows that are empty throughout. One that is empty only in the wanted columns is a gap."""
        cells = rows.column(self.positions[0], kept)
        if all(map(str.strip, set(cells))):
            return kept
        empty = np.array([not cell.strip() for cell in cells])
        if len(self.header.names) == 1:  # where "" is how an empty cell is told from an empty line
            empty[empty] = ['"' not in rows.texts[at] for at in rows.lines[kept[empty]].tolist()]
        else:
            empty[empty] = [not "".join(row).strip() for row in rows.cells_of(kept[empty])]
        filled: Array = kept[~empty]
        return filled

    def _unclosed_quote(self, line: int) -> Exception:
        return self.reading.error(line, 'a quote opens here and is not closed. Close it, or write it twice ("").')


class _Gathered:
    """A column that comes in parts."""

    def __init__(self, compared: bool) -> None:
        self._numbers: defaultdict[str, int] | None = defaultdict(count().__next__) if compared else None
        self._parts: list[Any] = []

    def add(self, cells: list[str]) -> None:
        if self._numbers is None:
            self._parts += cells
        else:
            self._parts.append(np.fromiter(map(self._numbers.__getitem__, cells), np.int32, len(cells)))

    def whole(self) -> Column:
        if self._numbers is None:
            return Column.plain(self._parts)
        return Column(list(self._numbers), np.concatenate(self._parts))


class _Rows:
    """Some lines as the csv module splits them. All cells go into one list, since a list for each row costs as much."""

    def __init__(self, texts: list[str], separator: str) -> None:
        self.texts, self._separator = texts, separator
        self._split([*texts, ""])  # a further empty line is a row of its own, unless a quote is still open
        self.lines = np.arange(len(self._starts))  # each row's first, from 0, and then that of `unclosed`
        if len(self.widths) < len(texts):  # so a cell holds a line's end
            self._split(ended := [f"{text}\n" for text in (*texts, "")])
            rows = split_rows(ended, separator)
            self.lines[1:] = [rows.line_num for _ in rows][:-1]
        self.unclosed = texts[self.lines[-1] :]

    def _split(self, lines: list[str]) -> None:
        self._cells: list[str] = []
        sizes = map(len, accumulate(split_rows(lines, self._separator), iadd, initial=self._cells))
        self._starts = np.fromiter(sizes, np.intp)[:-1]
        self.widths = np.diff(self._starts)

    def cells_of(self, rows: Array) -> Iterator[list[str]]:
        return map(self._cells.__getitem__, map(slice, self._starts[rows].tolist(), self._starts[rows + 1].tolist()))

    def column(self, position: int, rows: Array) -> list[str]:
        """A row that is too short has an empty cell."""
        if len(rows) == len(self.widths) > 0 and position < self.widths.min() == self.widths.max():
            return self._cells[position : self._starts[-1] : self.widths[0]]
        self._cells.append("")
        places = np.where(position < self.widths[rows], self._starts[rows] + position, -1)
        return list(map(self._cells.__getitem__, places.tolist()))

    def stray_quote(self) -> int | None:
        """A row whose quote swallows other rows up to the next quote, which a strict reading shows."""
        for row in np.flatnonzero(np.diff(self.lines) > 1).tolist():
            try:
                next(split_rows(self.texts[self.lines[row] : self.lines[row + 1]], self._separator, strict=True))
            except csv.Error:
                return int(row)
        return None
