"""Where the rows and cells of a block of CSV text lie, found with array operations.

The csv module makes a string of every cell, which takes longer than learning from the row. So it is given only the
distinct cells of the wanted columns, and the rows that need a closer look.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from histree.adapters.logs.batch import Array, Column
from histree.adapters.logs.header import split_rows

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_WORD: Final = 8  # bytes
_COMPARED: Final = 8 * _WORD  # longer cells are not compared as arrays
# By length, what fills the rest of a word. No UTF-8 text holds the byte 0xff.
_FILLING: Final = np.array([2**64 - 256**length for length in range(_WORD + 1)], np.uint64)
_SCATTER: Final = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS: Final = 18


class Grid:
    """Splits as `split_rows` does. Its arrays have an entry for each row, and it takes rows by their indexes."""

    def __init__(self, block: str, separator: str) -> None:
        self._separator = separator
        text = "\n" + block.removesuffix("\n") + "\n"
        self._bytes = text.encode(errors="surrogatepass") + bytes(_WORD)
        data = np.frombuffer(self._bytes, np.uint8)
        self._words = np.ndarray(len(data) - _WORD + 1, "<u8", self._bytes, strides=(1,))  # one from each byte on

        is_newline = data == _NEWLINE
        is_mark = is_newline | (data == ord(separator))
        if separator == " ":  # only the first of several, and none at the start of a line
            is_mark[1:] &= is_newline[1:] | ~is_mark[:-1]
        self._marks = _unquoted(data, is_mark, separator) if '"' in block else np.flatnonzero(is_mark)

        breaks = np.flatnonzero(is_newline[self._marks])
        self._first = breaks[:-1]  # the index of the mark before the row
        self._bounds = self._marks[breaks]
        self.widths = np.diff(breaks)
        # Each row's first line, from 0, and then that of `rest`.
        self.lines = np.arange(len(breaks))
        if np.count_nonzero(is_newline) > len(breaks):
            self.lines = np.searchsorted(np.flatnonzero(is_newline), self._bounds)
        self.rest = self._texts(self._bounds[-1:] + 1, np.array([-_WORD]))[0]  # a last row whose quote is still open

    def texts(self, rows: Array) -> list[str]:
        return self._texts(self._bounds[rows] + 1, self._bounds[rows + 1])

    def bare_from(self, position: int, rows: Array) -> Array:
        """Whether each row has nothing but separators from a cell on, which it must have."""
        length = self._bounds[rows + 1] - self._marks[self._first[rows] + position]
        bare: Array = length == self.widths[rows] - position
        return bare

    def column(self, position: int, rows: Array) -> Column:
        """The values are in order of appearance. A row that is too short has an empty cell."""
        first, widths = self._first[rows], self.widths[rows]
        ends = self._marks[first + np.minimum(position + 1, widths)]
        starts = np.minimum(self._marks[first + np.minimum(position, widths)] + 1, ends)
        twins = self._twins(starts, ends - starts)
        originals = np.flatnonzero(twins == np.arange(len(twins)))
        cells = Column.of(map("".join, split_rows(self._texts(starts[originals], ends[originals]), self._separator)))
        indexes = np.empty(len(twins), np.int32)
        indexes[originals] = cells.indexes
        return Column(cells.values, indexes[twins])

    def _twins(self, starts: Array, lengths: Array) -> Array:
        """For each cell, the first that hashes to its slot if that has the same bytes, and otherwise itself."""
        words, hashes = [], np.zeros(len(starts), np.uint64)
        for offset in range(0, min(lengths.max(initial=0), _COMPARED), _WORD):
            word = self._words[starts + np.minimum(offset, lengths)] | _FILLING.take(lengths - offset, mode="clip")
            words.append(word)
            hashes = (hashes ^ hashes >> np.uint64(32) ^ word) * _SCATTER
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        selves = np.arange(len(starts), dtype=np.int32)
        holders = np.full(2**_SLOT_BITS, len(starts), np.int32)
        np.minimum.at(holders, slots, selves)
        twins = holders[slots].astype(np.intp)
        same = (lengths <= _COMPARED) & (lengths == lengths[twins])
        for word in words:
            same &= word == word[twins]
        return np.where(same, twins, selves)

    def _texts(self, starts: Array, ends: Array) -> list[str]:
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [self._bytes[start:end].decode("utf-8", "surrogatepass") for start, end in spans]


def _unquoted(data: Array, is_mark: Array, separator: str) -> Array:
    """The places of the marks that stand outside quotes.

    An even run of quotes changes nothing. An odd run closes an open quote, and otherwise opens one if it begins a
    cell. So a quote is open after an odd number of consecutive odd runs that all look like the beginning of a cell.
    """
    is_quote = data == _QUOTE
    if _pair_off(is_quote, is_mark):
        return np.flatnonzero(is_mark)
    places = np.flatnonzero(is_mark | is_quote)
    quoting = is_quote[places]
    quotes = runs = np.flatnonzero(quoting)
    if (is_quote[1:] & is_quote[:-1]).any():
        firsts = np.flatnonzero(~is_quote[places[quotes] - 1])
        runs = quotes[firsts[np.diff(firsts, append=len(quotes)) & 1 == 1]]
    before = places[runs] - 1
    if separator != " " and (spaced := data[before] == _SPACE).any():
        before_spaces = np.flatnonzero((data[:-1] != _SPACE) & (data[1:] == _SPACE))
        before[spaced] = before_spaces[np.searchsorted(before_spaces, before[spaced]) - 1]
    preceding = data[before]
    counts = np.arange(1, len(runs) + 1, dtype=np.int32)
    last_closing = np.maximum.accumulate(counts * ((preceding != _NEWLINE) & (preceding != ord(separator))))
    is_open = np.append(False, (counts - last_closing) & 1 == 1)
    return places.compress(~(quoting | np.repeat(is_open, np.diff(runs, prepend=0, append=len(places)))))


def _pair_off(is_quote: Array, is_mark: Array) -> bool:
    """The usual case, that every mark follows an even number of quotes. One long integer is the quickest way to it."""
    odd, marks = (int.from_bytes(np.packbits(flags).tobytes()) for flags in (is_quote, is_mark))
    for power in range(len(is_quote).bit_length()):
        odd ^= odd >> 2**power
    return not odd & marks
