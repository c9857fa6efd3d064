"""Finds a table's separator, and its header below any title."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Final

from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.source import MAX_LINE

if TYPE_CHECKING:
    from _csv import Reader

_ROLES: Final = frozenset({"response", "action", "episode"})
_SAMPLE_CHARACTERS: Final = 2**18
_TALLEST_ROW: Final = 20  # lines
_TITLE_ROWS: Final = 12  # the most that may look like data


@dataclass(frozen=True)
class Header:
    separator: str
    names: list[str]
    line: int  # the last line that is no data
    recognised: int  # how many of the names are ones that we look for
    regularity: float  # the share of the sampled rows below it that have as many cells


def split_rows(lines: list[str], separator: str, strict: bool = False) -> Reader:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_header(sample: list[str], layout: Layout, ragged: bool = False) -> Header:
    """The row that best holds the wanted names; without those, the first full row of the commonest width.

    Where rows may be `ragged`, it is the greatest width.

    csv.Sniffer cannot do this: a title defeats it, and it takes a letter for the separator of a single column.
    """
    wanted = _ROLES | {name_key(name) for name in layout.named + (layout.usual.named if layout.usual else [])}
    lines = [line[:_SAMPLE_CHARACTERS] for line in sample]
    separators = [separator for separator in ",;\t| " if any(separator in line for line in lines)]
    found = [header for separator in separators for header in _candidates(lines, separator, wanted, ragged)]
    if not found:
        return next(_candidates(lines, ",", wanted, ragged, must_split=False), Header(",", [], 0, 0, 0.0))
    return max(found, key=lambda header: (header.recognised, header.regularity, len(header.names)))


def sample_rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its last line. A stray quote, as in a title, swallows nothing."""
    at = 0
    while at < len(lines):
        cells, height = next(split_rows([lines[at] + "\n"], separator), []), 1
        if cells and cells[-1].endswith("\n"):
            with suppress(csv.Error):
                reader = split_rows([line + "\n" for line in lines[at : at + _TALLEST_ROW]], separator, strict=True)
                cells, height = next(reader), reader.line_num
        at += height
        if "".join(cells).strip():
            yield at, cells


def _candidates(
    lines: list[str], separator: str, wanted: frozenset[str], ragged: bool, must_split: bool = True
) -> Iterator[Header]:
    """The best header under one separator, if the separator is plausible."""
    rows = list(sample_rows(lines, separator))
    if not rows or (must_split and all(len(cells) == 1 for _, cells in rows)):
        return
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    if ragged:
        usual = max(len(cells) for _, cells in rows)

    full = [sum(bool(cell.strip()) for cell in cells) > usual // 2 for _, cells in rows]
    found = [[key for key in map(name_key, cells) if key in wanted] for _, cells in rows]
    uses = Counter((len(cells), key) for (_, cells), keys in zip(rows, found, strict=True) for key in keys)
    data_above = list(accumulate((full[at] and len(rows[at][1]) == usual for at in range(len(rows))), initial=0))

    def rank(at: int) -> tuple[int, bool, bool]:
        width, recognised = len(rows[at][1]), len(set(found[at]))
        # "response" may as well be a label: one that recurs, or that stands well down in the data.
        if recognised == 1 and (uses[width, found[at][0]] > len(found[at]) or data_above[at] > _TITLE_ROWS):
            recognised = 0
        return recognised, width == usual, full[at] or recognised > 1

    at = max(range(len(rows)), key=rank)
    number, names = rows[at]
    below = [len(cells) == len(names) or (ragged and len(cells) > 1) for _, cells in rows[at + 1 :]]
    header = Header(separator, [name.strip() for name in names], number, rank(at)[0], sum(below) / max(len(below), 1))
    # Labels and titles often hold bars and spaces, so those must prove themselves.
    if separator == "|" and len(names) == 1:
        return
    if separator == " " and not (header.recognised and len(names) > 1 and header.regularity == 1 and at == 0):
        return
    yield header
