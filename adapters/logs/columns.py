"""What the readers of tables share: the choice of columns, and their roles in a block of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from histree.adapters.logs.batch import Array, Cells, Column
from histree.adapters.logs.layout import Chosen, Layout, choose_columns, name_key
from histree.adapters.logs.source import Reading
from histree.adapters.logs.times import is_day, is_hour, likely_time


def choose(names: Sequence[str], first_row: Sequence[Any], layout: Layout, reading: Reading) -> Chosen:
    chosen = choose_columns(names, layout, reading.name)
    if layout.among(names).time is None:
        chosen = replace(chosen, watched=likely_time(names, first_row, chosen.positions, bool(chosen.episodes)))
        reading.time = "" if chosen.watched is None else names[chosen.watched]
    if chosen.clock is not None and layout.time_format is None:
        chosen = _with_hour(chosen, names, first_row)
    reading.description, reading.sorted = chosen.describe(names), chosen.time is not None
    return chosen


def _with_hour(chosen: Chosen, names: Sequence[str], first_row: Sequence[Any]) -> Chosen:
    """A column of days and a column of hours make one time, whichever was named."""
    free = [at for at in range(min(len(names), len(first_row))) if at == chosen.clock or at not in chosen.positions]
    days = [at for at in free if is_day(first_row[at])]
    hours = [at for at in free if is_hour(first_row[at]) and "time" in name_key(names[at])]
    if len(days) != 1 or len(hours) != 1 or chosen.clock not in (*days, *hours):
        return chosen
    time, watched = (None if at is None else days[0] for at in (chosen.time, chosen.watched))
    return replace(chosen, time=time, watched=watched, hour=hours[0])


def to_cells(chosen: Chosen, lines: Array, columns: Sequence[Column]) -> Cells:
    """Takes the columns at `chosen.positions`."""
    responses, *others = columns
    actions = None if chosen.action is None else others.pop(0)
    times = None if chosen.clock is None else others.pop()
    if times is not None and chosen.hour is not None:
        pairs = zip(times.cells(), others.pop().cells(), strict=True)
        times = Column.plain(
            [" ".join(cell.strip() for cell in pair if isinstance(cell, str)).strip() for pair in pairs]
        )
    return Cells(lines, responses, actions, others, times=times)
