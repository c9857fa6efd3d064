"""Reads lists, numpy arrays and the columns of data frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from histree.adapters.logs.batch import BATCH_ROWS, Cells, Column
from histree.adapters.logs.layout import Layout, choose_columns
from histree.adapters.logs.source import Reading
from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, quoted


def is_frame(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def read_frame(frame: Any, layout: Layout, reading: Reading) -> Iterator[Cells]:
    keys = _keys(frame)
    names = list(map(str, keys))
    chosen = choose_columns(names, layout, reading.name)
    reading.description = chosen.describe(names)
    actions = None if chosen.action is None else frame[keys[chosen.action]]
    return read_arrays(frame[keys[chosen.response]], actions, [frame[keys[at]] for at in chosen.episodes])


def episode_columns(episodes: Any) -> list[Any]:
    """One column of names, or a frame whose columns name the episodes together."""
    if episodes is None:
        return []
    return [episodes[key] for key in _keys(episodes)] if is_frame(episodes) else [episodes]


def read_arrays(responses: Any, actions: Any, episodes: Sequence[Any]) -> Iterator[Cells]:
    """Rows are numbered from 0, as Python indexes them."""
    given = [("responses", responses), *([] if actions is None else [("actions", actions)])]
    given += [("episodes", column) for column in episodes]
    row = 0
    for columns in zip_longest(*(_chunks(data, role) for role, data in given), fillvalue=Column.of([])):
        count = len(columns[0].indexes)
        for (role, _), column in zip(given, columns, strict=True):
            if len(column.indexes) != count:
                fewer = "fewer" if len(column.indexes) < count else "more"
                raise InputError(f"There are {fewer} {role} than responses. Give one of each for every step.")
        first, *others = columns
        yield Cells(np.arange(row, row + count), first, None if actions is None else others.pop(0), others)
        row += count


def _keys(frame: Any) -> list[Any]:
    return list(frame if isinstance(frame, Mapping) else getattr(frame, "column_names", frame.columns))


def _chunks(data: Any, role: str) -> Iterator[Column]:
    if not isinstance(data, Iterable) or is_frame(data) or isinstance(data, set) or getattr(data, "ndim", 1) == 0:
        raise InputError(f"The {role} must be a list, an array or one column, and not {quoted(data)}.")
    # In a list None and "" are labels. In a table they are empty cells.
    in_table = hasattr(data, "to_numpy") or hasattr(data, "mask")
    for chunk in _slices(data):
        column = _of_integers(chunk) if isinstance(chunk, np.ndarray) else Column.of_any(chunk)
        yield Column([NOTHING if _is_empty(value, in_table) else value for value in column.values], column.indexes)


def _slices(data: Any) -> Iterator[Any]:
    """Plain integer arrays as they are, and anything else as lists."""
    to_list = next((name for name in ("to_pylist", "to_list", "tolist") if hasattr(data, name)), None)
    if to_list is None:
        iterator = iter(data)
        while chunk := list(islice(iterator, BATCH_ROWS)):
            yield chunk
        return
    dtype = getattr(data, "dtype", None)
    integers = isinstance(dtype, np.dtype) and dtype.kind in "iu" and data.ndim == 1 and not np.ma.isMaskedArray(data)
    for at in range(0, len(data), BATCH_ROWS):
        part = getattr(data, "iloc", data)[at : at + BATCH_ROWS]
        yield np.asarray(part) if integers else getattr(part, to_list)()


def _of_integers(array: Any) -> Column:
    if array.min() >= 0 and array.max() < BATCH_ROWS:
        return Column.of_naturals(array.astype(np.intp))
    values, indexes = np.unique(array, return_inverse=True)
    return Column(values.tolist(), indexes)


def _is_empty(value: object, in_table: bool) -> bool:
    if value is None or isinstance(value, str):
        return in_table and not value
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return type(value).__name__ in ("NAType", "NaTType")  # pandas's own, known without importing it
