"""What the readers of tables share: the choice of columns, and their roles in a block of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from histree.adapters.logs.batch import Array, Cells, Column
from histree.adapters.logs.layout import Chosen, Layout, choose_columns
from histree.adapters.logs.source import Reading
from histree.adapters.logs.times import likely_time


def choose(names: Sequence[str], first_row: Sequence[Any], layout: Layout, reading: Reading) -> Chosen:
    chosen = choose_columns(names, layout, reading.name)
    reading.description, reading.sorted = chosen.describe(names), chosen.time is not None
    if layout.among(names).time is None:
        chosen = replace(chosen, watched=likely_time(names, first_row, chosen.positions, bool(chosen.episodes)))
        reading.time = "" if chosen.watched is None else names[chosen.watched]
    return chosen


def to_cells(chosen: Chosen, lines: Array, columns: Sequence[Column]) -> Cells:
    """Takes the columns at `chosen.positions`."""
    responses, *others = columns
    actions = None if chosen.action is None else others.pop(0)
    times = None if chosen.clock is None else others.pop()
    return Cells(lines, responses, actions, others, times=times)
