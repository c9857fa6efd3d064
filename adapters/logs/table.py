"""Takes the wanted columns from the rows of a CSV or TSV file, keeping each row's line and refusing malformed ones."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from histree.adapters.logs.batch import Array, Column
from histree.adapters.logs.grid import Grid
from histree.adapters.logs.header import Header, split_rows
from histree.adapters.logs.source import MAX_LINE, Reading


@dataclass(frozen=True)
class Table:
    header: Header
    positions: list[int]
    reading: Reading

    def read(self, blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[Array, list[Column]]]:
        """The lines and the wanted columns of the rows that are not empty."""
        unclosed, unclosed_line = "", 0
        for line, block in blocks:
            grid = Grid(unclosed + block, self.header.separator)
            lines = grid.lines + (unclosed_line if unclosed else line)
            self._check_quotes(grid, lines)
            rows = self._data_rows(grid, lines)
            columns = [grid.column(position, rows) for position in self.positions]
            if (empty := self._empty(grid, rows, columns)).any():
                rows, columns = rows[~empty], [column[~empty] for column in columns]
            if len(rows):
                yield lines[rows], columns
            unclosed, unclosed_line = grid.rest, int(lines[-1])
            if len(unclosed) > MAX_LINE:
                break
        if unclosed:
            raise self._unclosed_quote(unclosed_line)

    def _check_quotes(self, grid: Grid, lines: Array) -> None:
        """A stray quote can swallow rows up to the next quote, which a strict reading shows."""
        tall = np.flatnonzero(np.diff(lines) > 1)
        reader = split_rows(grid.texts(tall), self.header.separator, strict=True)
        for line in lines[tall].tolist():
            try:
                next(reader)
            except csv.Error:
                raise self._unclosed_quote(line) from None

    def _data_rows(self, grid: Grid, lines: Array) -> Array:
        """Empty cells at the end of a row or of the header do not count towards its width."""
        names = self.header.names
        named = max((at + 1 for at, name in enumerate(names) if name), default=0)
        fitting = (grid.widths == len(names)) | ((grid.widths >= max(named, 2)) & (grid.widths < len(names)))
        wide = np.flatnonzero(grid.widths > len(names))
        fitting[wide] = grid.bare_from(len(names), wide)
        odd = np.flatnonzero(~fitting)
        odd = odd[~grid.bare_from(0, odd)]
        cells = split_rows(grid.texts(odd), self.header.separator)
        fitting[odd] = list(map(self._is_data, lines[odd].tolist(), cells))
        return np.flatnonzero(fitting)

    def _is_data(self, line: int, row: list[str]) -> bool:
        """Judge a row that is not as wide as the header."""
        names = self.header.names
        if not "".join(row).strip() or (len(row) == 1 and row[0].startswith("#")):
            return False
        if "".join(row[len(names) :] + names[len(row) :]).strip():
            advice = "Put a cell that holds the separator in quotes." if len(row) > len(names) else "Complete the row."
            raise self.reading.error(
                line, f"the row has {len(row)} cell{'s' * (len(row) != 1)}, and the header has {len(names)}. {advice}"
            )
        return True

    def _empty(self, grid: Grid, rows: Array, columns: list[Column]) -> Array:
        """Whether each row is empty throughout. One that is empty only in the wanted columns is a gap."""
        empty = np.ones(len(rows), bool)
        for column in columns:
            empty &= column.spread((not value.strip() for value in column.values), bool)
            if not empty.any():
                return empty
        # In a single column, "" is how an empty cell is told from an empty line.
        filler = self.header.separator + ('"' if len(self.header.names) > 1 else "")
        remove = str.maketrans("", "", filler)
        empty[empty] = [not text.translate(remove).strip() for text in grid.texts(rows[empty])]
        return empty

    def _unclosed_quote(self, line: int) -> Exception:
        return self.reading.error(line, 'a quote opens here and is not closed. Close it, or write it twice ("").')
