"""What passes from the readers to a model: a bounded number of rows at a time, as arrays of indexes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from histree.engine.words.batches import CUT_INDEX, GAP_INDEX, START_INDEX
from histree.engine.words.labels import Label, to_label

Array: TypeAlias = NDArray[Any]

BATCH_ROWS: Final = 2**16

# In place of an action's index, as the engine reads them. A start with no response has the response index NONE.
START: Final = START_INDEX
CUT: Final = CUT_INDEX  # a start that cut the last episode short
GAP: Final = GAP_INDEX
NONE: Final = -1

SPACE: Final = object()  # a cell that is the symbol " ", where a cell of spaces would be empty


@dataclass(frozen=True)
class Column:
    """Cells, with each distinct value held once. The value NOTHING is an empty cell."""

    values: list[Any]
    indexes: Array

    @staticmethod
    def of(cells: Iterable[Any]) -> Column:
        """The cells must be hashable."""
        numbers: defaultdict[Any, int] = defaultdict(count().__next__)
        indexes = np.fromiter(map(numbers.__getitem__, cells), np.int32)
        return Column(list(numbers), indexes)

    @staticmethod
    def plain(cells: list[Any]) -> Column:
        """Without looking for equal cells."""
        return Column(cells, np.arange(len(cells), dtype=np.int32))

    @staticmethod
    def of_any(cells: Sequence[Any]) -> Column:
        """Lists and arrays among the cells become tuples. What can be no label is left to be refused with its line."""
        try:
            return Column.of(cells)
        except TypeError:
            pass
        try:
            return Column.of(to_label(cell) if cell.__hash__ is None or type(cell) is tuple else cell for cell in cells)
        except ValueError:
            return Column.plain(list(cells))

    @staticmethod
    def of_naturals(cells: Array) -> Column:
        """In time by the cells and the largest of them, with no sort."""
        present = np.flatnonzero(np.bincount(cells))
        numbers = np.zeros(present[-1] + 1, np.int32)
        numbers[present] = np.arange(len(present))
        return Column(present.tolist(), numbers[cells])

    def __getitem__(self, rows: Array | slice) -> Column:
        return Column(self.values, self.indexes[rows])

    def used(self) -> list[int]:
        """The indexes of the values that some cell holds."""
        used: list[int] = np.flatnonzero(np.bincount(self.indexes)).tolist()
        return used

    def cells(self) -> list[Any]:
        return [self.values[index] for index in self.indexes.tolist()]

    def first_line(self, index: int, lines: Array) -> int:
        return int(lines[np.argmax(self.indexes == index)])

    def spread(self, for_each_value: Iterable[Any], dtype: type) -> Array:
        """An array with, for each cell, what was given for its value."""
        spread: Array = np.fromiter(for_each_value, dtype, len(self.values))[self.indexes]
        return spread


@dataclass(frozen=True)
class Starts:
    """The episodes that begin among some rows."""

    rows: Array  # each one's first, or the next if it has none
    lines: Array
    names: Sequence[Any]

    @staticmethod
    def of_lengths(lengths: Array, lines: Array, names: Sequence[Any]) -> Starts:
        return Starts(np.cumsum(lengths) - lengths, lines, names)


@dataclass(frozen=True)
class Cells:
    """Rows as a file has them. Their episodes are named by columns, or marked by `starts`."""

    lines: Array
    responses: Column
    actions: Column | None = None
    episodes: Sequence[Column] = ()
    starts: Starts | None = None
    times: Column | None = None


@dataclass(frozen=True)
class Batch:
    """Steps, starts and gaps in the order of learning. The lists of labels may hold some that no row uses."""

    action_labels: list[Label]
    actions: Array
    response_labels: list[Label]
    responses: Array
    lines: Array
    workers: Array | None = None  # the history of each row, where that is not always 0
    masks: Column | None = None  # the actions that each step was chosen from, or None; where some step has a mask
    times: Array | None = None
    names: Column | None = None  # at each start, what the log calls the episode

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Array | slice) -> Batch:
        workers = None if self.workers is None else self.workers[rows]
        masks = None if self.masks is None else self.masks[rows]
        times = None if self.times is None else self.times[rows]
        names = None if self.names is None else self.names[rows]
        coded = self.action_labels, self.actions[rows], self.response_labels, self.responses[rows]
        return Batch(*coded, self.lines[rows], workers, masks, times, names)

    def with_starts(self, starts: Starts) -> Batch:
        at, names = starts.rows, None
        if len(starts.names):
            names = Column(list(starts.names), np.insert(np.zeros(len(self), np.int32), at, np.arange(len(at))))
        return replace(
            self,
            actions=np.insert(self.actions, at, START),
            responses=np.insert(self.responses, at, NONE),
            lines=np.insert(self.lines, at, starts.lines),
            times=None if self.times is None else np.insert(self.times, at, np.nan),
            names=names,
        )

    @property
    def starts(self) -> Array:
        """Whether each row begins an episode."""
        starts: Array = (self.actions == START) | (self.actions == CUT)
        return starts

    def coded(self) -> tuple[list[Label], Array, list[Label], Array]:
        """The arguments of `observe_coded` and `advance_coded`."""
        batch = self.trimmed()
        return batch.action_labels, batch.actions, batch.response_labels, batch.responses

    def trimmed(self) -> Batch:
        """With no more labels than rows, so that a batch costs time by its rows and not by the alphabet."""
        actions, responses = _used(self.action_labels, self.actions), _used(self.response_labels, self.responses)
        return Batch(*actions, *responses, self.lines, self.workers, self.masks, self.times, self.names)

    def by_worker(self) -> Iterator[tuple[int, Array | slice]]:
        """Each worker, with its rows."""
        if self.workers is None:
            yield 0, slice(None)
            return
        for worker in np.unique(self.workers).tolist():
            yield worker, np.flatnonzero(self.workers == worker)


def outside(labels: list[Label], indexes: Array, known: Container[Label]) -> Array:
    """Whether each row's label is not among the known."""
    return np.isin(indexes, [index for index, label in enumerate(labels) if label not in known])


def _used(labels: list[Label], indexes: Array) -> tuple[list[Label], Array]:
    if len(labels) <= len(indexes):
        return labels, indexes
    real = indexes >= 0
    used, renumbered = np.unique(indexes[real], return_inverse=True)
    indexes = indexes.copy()
    indexes[real] = renumbered
    return [labels[index] for index in used.tolist()], indexes
