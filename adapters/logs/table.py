"""Takes the wanted columns from the rows of a CSV or TSV file, keeping each row's line and refusing malformed ones."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import iadd

import numpy as np

from histree.adapters.logs.batch import Array, Column
from histree.adapters.logs.header import Header, split_rows
from histree.adapters.logs.source import MAX_LINE, Reading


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
            line -= len(unclosed)
            rows = _Rows([*unclosed, *io.StringIO(block, newline="\n")], self.header.separator)
            lines, unclosed = rows.lines + line, rows.unclosed
            if (stray := rows.stray_quote()) is not None:
                raise self._unclosed_quote(lines[stray])
            kept = self._data_rows(rows, lines)
            columns = [(Column.plain if at == self.time else Column.of)(rows.column(at, kept)) for at in self.positions]
            if (empty := self._empty(rows, kept, columns)).any():
                kept, columns = kept[~empty], [column[~empty] for column in columns]
            if len(kept):
                yield lines[kept], columns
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

    def _empty(self, rows: _Rows, kept: Array, columns: list[Column]) -> Array:
        """Whether each row is empty throughout. One that is empty only in the wanted columns is a gap."""
        empty = columns[0].spread((not value.strip() for value in columns[0].values), bool)
        if len(self.header.names) == 1:  # where "" is how an empty cell is told from an empty line
            empty[empty] = ['"' not in rows.texts[at] for at in rows.lines[kept[empty]].tolist()]
        else:
            empty[empty] = [not "".join(row).strip() for row in rows.cells_of(kept[empty])]
        return empty

    def _unclosed_quote(self, line: int) -> Exception:
        return self.reading.error(line, 'a quote opens here and is not closed. Close it, or write it twice ("").')


class _Rows:
    """Some lines as the csv module splits them. All cells go into one list, since a list for each row costs as much."""

    def __init__(self, texts: list[str], separator: str) -> None:
        self.texts, self._separator = texts, separator
        self._cells: list[str] = []
        # A further empty line is a row of its own, unless a quote is still open.
        rows = split_rows([*texts, "\n"], separator)
        self._starts = np.fromiter(map(len, accumulate(rows, iadd, initial=self._cells)), np.intp)[:-1]
        self.widths = np.diff(self._starts)
        self.lines = np.arange(len(self._starts))  # each row's first, from 0, and then that of `unclosed`
        if len(self.widths) < len(texts):
            rows = split_rows([*texts, "\n"], separator)
            self.lines[1:] = [rows.line_num for _ in rows][:-1]
        self.unclosed = texts[self.lines[-1] :]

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
