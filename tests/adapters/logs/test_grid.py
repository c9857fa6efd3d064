import csv
import random

import numpy as np
import pytest

from histree.adapters.logs import grid


def by_csv_module(text, separator):
    """The whole rows, the lines on which they and the rest begin, and the rest."""
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    reader = csv.reader([*lines, "end"], delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row or [""], reader.line_num) for row in reader), strict=True)
    starts = [0, *ends[:-1]]
    return list(rows[:-1]), starts, "".join(lines[starts[-1] :])


def by_grid(text, separator):
    found = grid.Grid(text, separator)
    columns = [found.column(at, np.arange(len(found.widths))) for at in range(found.widths.max(initial=0))]
    rows = [[cells.values[cells.indexes[at]] for cells in columns[:width]] for at, width in enumerate(found.widths)]
    return rows, found.lines.tolist(), found.rest


@pytest.mark.parametrize("separator", ",\t ")
def test_any_text_splits_as_in_the_csv_module(separator):
    rng = random.Random(0)
    scraps = [*'""" \n\naé\0,', separator, separator, "\ufeff", "\udc80", "seven b"]
    for _ in range(1500):
        text = "".join(rng.choices(scraps, k=rng.randint(1, 25)))
        assert by_grid(text, separator) == by_csv_module(text, separator), text


@pytest.mark.parametrize("slot_bits", [1, 16])
def test_cells_that_nearly_match_stay_apart_and_in_order(monkeypatch, slot_bits):
    monkeypatch.setattr(grid, "_SLOT_BITS", slot_bits)
    cells = ["x" * length + last for length in range(80, 0, -1) for last in ("a", "b", "\0", "")] * 2
    column = grid.Grid("\n".join(cells), ",").column(0, np.arange(len(cells)))
    assert [column.values[index] for index in column.indexes] == cells
    assert column.values == list(dict.fromkeys(cells))
