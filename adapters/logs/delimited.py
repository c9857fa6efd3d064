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
from histree.adapters.logs.columns import choose, to_cells
from histree.adapters.logs.header import Header, sample_rows, split_rows
from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.source import Source
from histree.adapters.logs.table import Table
from histree.adapters.logs.wide import Wide
from histree.engine.words.labels import NOTHING, quoted

_UNIT: Final = re.compile(r"\([^,]*\)|\[[^,]*\]|-")
_AMOUNT: Final = re.compile(r"\W*(\d[\d\W]*)?")  # or nothing


def read_delimited(source: Source, header: Header, layout: Layout) -> Iterator[Cells]:
    reading = source.reading
    if len(header.names) == 1 and not header.recognised and not layout.named:
        header = _header_of_single_column(source, header)
    sample = _below(source, header)
    first_row = next((row for row in sample if re.search(r"\d", "".join(row))), [])  # past a row of units
    chosen = choose(header.names, first_row, layout, reading)
    if not header.line:
        reading.description = "one column with no header"
    elif header.line > 1:
        reading.description += f", below the header on line {header.line}"
    header = _with_units(source, header, [at for at in chosen.positions if at not in (chosen.watched, chosen.hour)])
    names = [header.names[position] for position in chosen.positions]
    blocks = _without_total(source, header, layout, {chosen.response, chosen.action})
    for lines, columns in Table(header, chosen.positions, reading, time=chosen.clock).read(blocks):
        if len(columns) > 1:
            columns = _without_repeated_header(columns, names, (chosen.clock is not None) + (chosen.hour is not None))
        yield to_cells(chosen, lines, columns)


def read_wide(source: Source, header: Header, layout: Layout) -> Iterator[Cells]:
    wide = Wide.choose(header.names, _below(source, header), layout, source.reading)
    blocks = _without_total(source, header, layout, set(wide.steps[:1]))
    for lines, columns in Table(header, wide.positions, source.reading, ragged=True).read(blocks):
        yield wide.unfold(lines, columns)


def _below(source: Source, header: Header) -> list[list[str]]:
    return [cells for _, cells in sample_rows(source.sample[header.line :], header.separator)]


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
    if any(_is_number(cell.strip()) for cell in rows[0]):
        return header
    source.reading.warnings.append(f"{source.reading.name}, line {header.line + 1}: left out a row of units.")
    return dataclasses.replace(header, line=header.line + 1)


def _without_total(
    source: Source, header: Header, layout: Layout, labelled: set[int | None]
) -> Iterator[tuple[int, str]]:
    """The blocks of data, less a spreadsheet's closing row of totals. `labelled` are the columns of the steps."""
    total = re.compile(rf'(?m)^ *"?(Total|TOTAL|Grand [Tt]otal)s?:?"? *{re.escape(header.separator)}')
    uses, held = 0, (0, "")
    for line, block in source.blocks(header.line):
        if not held[1] or block.strip(f"{header.separator} \n"):
            found = len(total.findall(block)) if "otal" in block or "OTAL" in block else 0
            yield from [held] if held[1] else ()
            uses, held = uses + found, (line, block if found else "")  # until it is known to be the last
            yield from () if found else [(line, block)]
    line, block = held
    above, newline, _ = block.rstrip(f"{header.separator} \n").rpartition("\n")
    last, at = block[len(above + newline) :].partition("\n")[0], line + (above + newline).count("\n")
    if total.match(last) and layout.totals != "keep" and (uses == 1 or layout.totals):
        word, *others = next(split_rows([last], header.separator))
        are_amounts = all(_AMOUNT.fullmatch(cell) for cell in others)
        is_whole = all(place is None or "".join([word, *others][place : place + 1]).strip() for place in labelled)
        if layout.totals is None and are_amounts and is_whole and 0 in labelled:
            raise source.reading.error(
                at,
                f"cannot tell whether {quoted(word)} begins a row of totals or a step. "
                "Use --totals drop to leave the row out, or --totals keep to read it.",
            )
        if layout.totals or are_amounts or not is_whole:
            block = above + newline
            source.reading.warnings.append(f"{source.reading.name}, line {at}: left out a row of totals.")
    if block:
        yield line, block


def _without_repeated_header(columns: list[Column], names: list[str], times: int) -> list[Column]:
    """Where files were joined, the header comes again. Make it a gap: it has no response, and no time."""
    repeated: Array = np.ones(len(columns[0].indexes), bool)
    for column, name in zip(columns, names, strict=True):
        key = name_key(name)
        repeated &= column.spread((len(value) >= len(key) and name_key(value) == key for value in column.values), bool)
        if not repeated.any():
            return columns
    for at in 0, *range(len(columns) - times, len(columns)):
        values = columns[at].values
        columns[at] = Column([*values, NOTHING], np.where(repeated, len(values), columns[at].indexes))
    return columns
