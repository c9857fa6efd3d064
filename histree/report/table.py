"""Aligned columns of plain text that wrap to a width. A rich Table is 17 times slower, and breaks at any space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

Cell = Sequence[str]  # pieces, between which a line may break
Row = Sequence[Cell]

GUTTER = "  "
INDENT = GUTTER * 4


@dataclass(frozen=True)
class Column:
    title: str
    joint: str = " "  # stands between a cell's pieces
    numeric: bool = False
    may_drop: bool = False  # goes on a line below the others, sooner than break a piece


def natural_widths(columns: Sequence[Column], rows: Sequence[Row]) -> list[int]:
    return [
        max([cell_len(column.title), *(cell_len(column.joint.join(row[n])) for row in rows)])
        for n, column in enumerate(columns)
    ]


def total_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(GUTTER) * len(widths)


def table(columns: Sequence[Column], rows: Sequence[Row], width: int) -> list[str]:
    rows = [[[column.title] for column in columns], *rows]
    widths, whole = _fitted(columns, rows, width)
    drop = next((n for n, column in enumerate(columns) if column.may_drop), None)
    if whole or drop is None:
        return [line for row in rows for line in _lines(columns, widths, row)]
    upper = [*columns[:drop], *columns[drop + 1 :]]
    upper_rows = [[*row[:drop], *row[drop + 1 :]] for row in rows]
    widths, _ = _fitted(upper, upper_rows, width)
    lines = []
    for row, upper_row in zip(rows, upper_rows, strict=True):
        lines += _lines(upper, widths, upper_row)
        lines += [INDENT + line for line in wrapped(row[drop], columns[drop].joint, width - len(INDENT))]
    return lines


def _fitted(columns: Sequence[Column], rows: Sequence[Row], width: int) -> tuple[list[int], bool]:
    """The columns' widths, and whether those leave every piece whole."""
    widths = [min(natural, width) for natural in natural_widths(columns, rows)]
    wrapping = [n for n, column in enumerate(columns) if not column.numeric]
    longest = [max((cell_len(piece) for row in rows for piece in row[n]), default=0) for n in range(len(columns))]
    for floors in (longest, [4] * len(columns)):
        while total_width(widths) > width and (loose := [n for n in wrapping if widths[n] > floors[n]]):
            widths[max(loose, key=widths.__getitem__)] -= 1
    return widths, total_width(longest) <= width


def _lines(columns: Sequence[Column], widths: Sequence[int], row: Row) -> list[str]:
    cells = [wrapped(cell, column.joint, width) for cell, column, width in zip(row, columns, widths, strict=True)]
    lines = [""] * max(map(len, cells))
    for cell, column, width in zip(cells, columns, widths, strict=True):
        for n in range(len(lines)):
            text = cell[n] if n < len(cell) else ""
            padding = " " * (width - cell_len(text))
            lines[n] += GUTTER + (padding + text if column.numeric else text + padding)
    return [line.rstrip() for line in lines]


def wrapped(pieces: Cell, joint: str, width: int) -> list[str]:
    lines: list[str] = []
    for piece in pieces:
        if lines and cell_len(joined := lines[-1] + joint + piece) <= width:
            lines[-1] = joined
        elif cell_len(piece) <= width:
            lines.append(piece)
        else:
            lines += wrapped(piece.split(" "), " ", width) if " " in piece else chop_cells(piece, width)
    return lines
