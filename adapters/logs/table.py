"""Splits the rows of a CSV or TSV file into the wanted columns, keeping each row's line."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter
from typing import Final

import numpy as np

from histree.adapters.logs.batch import Array, Column
from histree.adapters.logs.header import Header, split_rows
from histree.adapters.logs.source import MAX_LINE, Reading

ARROW_CHARACTERS: Final = 2**19  # below this, importing pyarrow costs more than it saves
_END: Final = "\ud800"  # no decoded text holds it

Rows = tuple[Array, list[Column]]


@dataclass(frozen=True)
class Table:
    header: Header
    positions: list[int]
    reading: Reading

    def read(self, blocks: Iterable[tuple[int, str]]) -> Iterator[Rows]:
        """The lines and the wanted columns of the rows that are not empty."""
        unclosed, unclosed_line = "", 0
        for line, block in blocks:
            if unclosed:
                line, block = unclosed_line, unclosed + block
            rows = self._read_regular(line, block) if len(block) >= ARROW_CHARACTERS and not unclosed else None
            if rows is None:
                rows, unclosed, unclosed_line = self._read_any(line, block)
            if len(rows[0]):
                yield rows
            if len(unclosed) > MAX_LINE:
                break
        if unclosed:
            raise self._unclosed_quote(unclosed_line)

    def _read_regular(self, line: int, block: str) -> Rows | None:
        """Quickly, where each line is one whole row. None leaves the block, and any error in it, to `_read_any`."""
        import pyarrow
        from pyarrow import csv as arrow_csv

        separator = self.header.separator
        # Arrow takes a quote after a space for text, and drops a byte-order mark.
        if separator == " " or block[0] == "\ufeff" or _has_spaced_quote(block, separator):
            return None
        names = [str(position) for position in range(len(self.header.names))]
        wanted = [names[position] for position in self.positions]
        # The empty last line is swallowed by a quote that is still open, and so shows it.
        data = (block + "\n").encode(errors="surrogatepass")
        try:
            table = arrow_csv.read_csv(
                pyarrow.BufferReader(data),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pyarrow.dictionary(pyarrow.int32(), pyarrow.string())),
                ),
            )
        except pyarrow.ArrowInvalid:
            return None
        count = table.num_rows - 1
        if count != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) - 1 or not count:
            return None
        arrays = [column.combine_chunks() if column.num_chunks > 1 else column.chunk(0) for column in table.columns]
        # from_dlpack, since to_numpy would import pandas.
        columns = [Column(array.dictionary.to_pylist(), np.from_dlpack(array.indices)[:count]) for array in arrays]
        return self._without_empty(np.arange(line, line + count), columns, line, block)

    def _read_any(self, line: int, block: str) -> tuple[Rows, str, int]:
        """Also gives the text of a last row whose quote is still open, and its line."""
        texts = block.removesuffix("\n").split("\n")
        rows = list(split_rows([*texts, _END], self.header.separator))
        if len(rows) > len(texts):
            starts = np.arange(len(rows))
        else:
            rows, starts = self._read_multiline(line, texts)
        unclosed_at = int(starts[-1])
        unclosed = "".join(text + "\n" for text in texts[unclosed_at:])
        del rows[-1]
        lines = starts[:-1] + line
        odd = np.fromiter(map(len, rows), np.int64, len(rows)) != len(self.header.names)
        keep = np.ones(len(rows), bool)
        for at in np.flatnonzero(odd).tolist():
            keep[at] = self._is_data(int(lines[at]), rows[at])
        rows = list(compress(rows, keep.tolist()))
        columns = [Column.of(map(itemgetter(position), rows)) for position in self.positions]
        return self._without_empty(lines[keep], columns, line, block), unclosed, line + unclosed_at

    def _read_multiline(self, line: int, texts: list[str]) -> tuple[list[list[str]], Array]:
        """The rows, and the index of each one's first line. The last row is the end mark, or has swallowed it."""
        texts = [text + "\n" for text in (*texts, _END)]
        reader = split_rows(texts, self.header.separator)
        rows, starts = [], [0]
        for row in reader:
            if starts[-1] + 1 < reader.line_num < len(texts):
                # A stray quote can swallow rows up to the next quote, which a strict reading shows.
                try:
                    next(split_rows(texts[starts[-1] : reader.line_num], self.header.separator, strict=True))
                except csv.Error:
                    raise self._unclosed_quote(line + starts[-1]) from None
            rows.append(row)
            starts.append(reader.line_num)
        return rows, np.array(starts[:-1])

    def _is_data(self, line: int, row: list[str]) -> bool:
        """Judge a row that is not as wide as the header. Empty cells at the end of either do not count."""
        names = self.header.names
        if not "".join(row).strip() or (len(row) == 1 and row[0].startswith("#")):
            return False
        if "".join(row[len(names) :] + names[len(row) :]).strip():
            advice = "Put a cell that holds the separator in quotes." if len(row) > len(names) else "Complete the row."
            raise self.reading.error(
                line, f"the row has {len(row)} cell{'s' * (len(row) != 1)}, and the header has {len(names)}. {advice}"
            )
        row += [""] * (len(names) - len(row))
        return True

    def _without_empty(self, lines: Array, columns: list[Column], line: int, block: str) -> Rows:
        """Drop rows that are empty throughout. A row that is empty only in the wanted columns is a gap, and stays."""
        empty = np.ones(len(lines), bool)
        for column in columns:
            empty &= column.spread((not value.strip() for value in column.values), bool)
            if not empty.any():
                return lines, columns
        texts = block.split("\n")
        # In a single column, "" is how an empty cell is told from an empty line.
        filler = self.header.separator + ('"' if len(self.header.names) > 1 else "")
        remove = str.maketrans("", "", filler)
        empty[empty] = [not texts[at].translate(remove).strip() for at in (lines[empty] - line).tolist()]
        return lines[~empty], [column[~empty] for column in columns]

    def _unclosed_quote(self, line: int) -> Exception:
        return self.reading.error(line, 'a quote opens here and is not closed. Close it, or write it twice ("").')


def _has_spaced_quote(block: str, separator: str) -> bool:
    return '"' in block and ' "' in block and re.search(rf'[\n{re.escape(separator)}] +"', "\n" + block) is not None
