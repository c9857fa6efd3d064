"""Reads other people's CSV and TSV files."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Final

import numpy as np

from histree.adapters.logs.batch import Array, Cells, Column
from histree.adapters.logs.header import Header, split_rows
from histree.adapters.logs.layout import Layout, choose_columns, name_key
from histree.adapters.logs.source import Source
from histree.adapters.logs.table import Table
from histree.engine.words.labels import NOTHING, quoted

_UNIT: Final = re.compile(r"\([^,]*\)|\[[^,]*\]|-")


def read_delimited(source: Source, header: Header, layout: Layout) -> Iterator[Cells]:
    reading = source.reading
    if len(header.names) == 1 and not header.recognised and not layout.named:
        header = _header_of_single_column(source, header)
    chosen = choose_columns(header.names, layout, reading.name)
    reading.description = chosen.describe(header.names) if header.line else "one column with no header"
    if header.line > 1:
        reading.description += f", below the header on line {header.line}"
    header = _with_units(source, header, chosen.positions)
    names = [header.names[position] for position in chosen.positions]
    for lines, columns in Table(header, chosen.positions, reading).read(_without_total(source, header)):
        if len(columns) > 1:
            columns[0] = _without_repeated_header(columns, names)
        responses, *others = columns
        yield Cells(lines, responses, None if chosen.action is None else others.pop(0), others)


def _header_of_single_column(source: Source, header: Header) -> Header:
    """Symbols recur and a header does not, which tells whether there is one."""
    rows = [
        (line, "".join(next(split_rows([text], header.separator), [])).strip())
        for line, text in enumerate(source.sample, 1)
    ]
    rows = [(line, cell) for line, cell in rows if cell]
    uses = Counter(cell for _, cell in rows)
    lone = next((at for at, (_, cell) in enumerate(rows) if uses[cell] > 1), len(rows))
    first_is_number = _is_number(rows[0][1])
    if lone == 0 or first_is_number:
        return dataclasses.replace(header, names=["response"], line=0)
    # A title ends at an empty line. Without one, a rare symbol below a true header looks the same as a header.
    below_title = next((at for at in range(1, lone) if rows[at][0] > rows[at - 1][0] + 1), None)
    spaced_out = len(rows) > 2 and all(below[0] > above[0] + 1 for above, below in pairwise(rows))
    if below_title is not None and not spaced_out and not _is_number(rows[below_title][1]):
        return dataclasses.replace(header, names=[rows[below_title][1]], line=rows[below_title][0])
    if lone > 1 and not _is_number(rows[1][1]) and " " in rows[0][1]:
        raise source.reading.error(
            rows[0][0],
            f"cannot tell whether {quoted(rows[0][1])} is a title, the header or a symbol. "
            "Name the column with --response, or use --format words if there is no header.",
        )
    return header


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[+-]?\d+(\.\d+)?", cell) is not None


def _with_units(source: Source, header: Header, positions: list[int]) -> Header:
    """Take a row such as `(s),-,[m]` below the header for part of it, unless the data look the same."""
    rows = [next(split_rows([text], header.separator)) for text in source.sample[header.line :]]
    units = [[bool(_UNIT.fullmatch(row[at].strip())) for at in positions if at < len(row) and row[at]] for row in rows]
    if len(header.names) == 1 or len(rows) < 3 or not (units[0] and all(units[0])) or any(map(any, units[1:])):
        return header
    source.reading.warnings.append(f"{source.reading.name}, line {header.line + 1}: left out a row of units.")
    return dataclasses.replace(header, line=header.line + 1)


def _without_total(source: Source, header: Header) -> Iterator[tuple[int, str]]:
    """The blocks of data, less a spreadsheet's closing row of totals."""
    total = re.compile(rf'"?(Total|TOTAL|Grand [Tt]otal)s?:?"? *{re.escape(header.separator)}')
    is_label = sum(bool(total.match(text)) for text in source.sample) > 1
    for line, block in source.blocks(header.line):
        above, newline, last = block.rstrip().rpartition("\n")
        if not is_label and (found := total.match(last)) and f"\n{found[0]}" not in above:
            block = above + newline
            at = line + block.count("\n")
            source.reading.warnings.append(f"{source.reading.name}, line {at}: left out a row of totals.")
        if block:
            yield line, block


def _without_repeated_header(columns: list[Column], names: list[str]) -> Column:
    """Where files were joined, the header comes again. Make it a gap in the responses, the first column."""
    responses = columns[0]
    repeated: Array = np.ones(len(responses.indexes), bool)
    for column, name in zip(columns, names, strict=True):
        key = name_key(name)
        repeated &= column.spread((len(value) >= len(key) and name_key(value) == key for value in column.values), bool)
        if not repeated.any():
            return responses
    return Column([*responses.values, NOTHING], np.where(repeated, len(responses.values), responses.indexes))
