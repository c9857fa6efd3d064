"""Brings the rows of each episode together, however a log interleaves them.

The episodes come out in order of first appearance, so an interleaved log gives exactly the sorted log's result.
Rows wait on disk. What is sorted is the pieces: the rows that one episode has in one batch.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Final
from unicodedata import normalize

import numpy as np

from histree.adapters.logs.batch import BATCH_ROWS, NONE, START, Array, Batch, Column
from histree.adapters.logs.disk_sort import DiskSort, Spool
from histree.adapters.logs.vocabulary import NARROW
from histree.engine.words.labels import NOTHING

UNNAMED: Final = 0  # the key of a row with an empty episode cell

_ROW: Final = np.dtype([("action", "i4"), ("response", "i4"), ("line", "i8")])
_PIECE: Final = np.dtype([("key", "i8"), ("start", "i8"), ("length", "i8")])


def episode_keys(columns: Sequence[Column]) -> Array:
    """A 64-bit hash for each row, since a table of the names would grow with the log."""
    keys = np.zeros(len(columns[0].indexes), np.int64)
    unnamed = np.zeros(len(keys), bool)
    for column in columns:
        hashes = column.spread(map(hash, _names(column.values)), np.int64)
        unnamed |= hashes == hash("")
        keys = keys * 0x5851F42D4C957F2D + hashes
    keys[unnamed] = UNNAMED
    return keys


def _names(values: Iterable[object]) -> list[str]:
    texts = ["" if value is NOTHING else str(value).strip().removesuffix(".0") for value in values]
    return texts if "".join(texts).isascii() else [normalize("NFC", text).translate(NARROW) for text in texts]


def group_episodes(batches: Iterable[tuple[Batch, Array]]) -> Iterator[Batch]:
    """Takes batches that share their lists of labels, each with its rows' keys. Puts a start before each episode."""
    with Spool(_ROW) as rows, DiskSort(_PIECE) as by_episode, DiskSort(_PIECE) as by_appearance:
        previous = UNNAMED
        for batch, keys in batches:
            # A row of no episode is a gap in the episode of the row above.
            named = keys != UNNAMED
            if not named.all():
                keys = np.append(previous, keys)[np.maximum.accumulate(np.arange(1, len(keys) + 1) * named)]
                batch, keys = batch[keys != UNNAMED], keys[keys != UNNAMED]
            if len(keys):
                previous = keys[-1]
                by_episode.add(_store(batch, keys, rows))
        for pieces in by_episode.sorted():
            firsts, lengths = _stretches(pieces["key"])
            pieces["key"] = np.repeat(pieces["start"][firsts], lengths)
            by_appearance.add(pieces)
        for pieces in by_appearance.sorted():
            cuts = _stretches(np.cumsum(pieces["length"]) // BATCH_ROWS)[0]
            for part in np.split(pieces, cuts[1:]):
                yield _load(part, rows, batch)


def _stretches(values: Array) -> tuple[Array, Array]:
    """The start and the length of each stretch of equal values."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    return starts, np.diff(starts, append=len(values))


def _store(batch: Batch, keys: Array, rows: Spool) -> Array:
    """Write the rows, with each episode's together, and return the pieces."""
    starts, lengths = _stretches(keys)
    distinct, first, which = np.unique(keys[starts], return_index=True, return_inverse=True)
    if len(distinct) < len(starts):
        order = np.repeat(first[which], lengths).argsort(kind="stable")
        batch, keys = batch[order], keys[order]
        starts, lengths = _stretches(keys)
    pieces = np.rec.fromarrays([keys[starts], starts + rows.size, lengths], dtype=_PIECE).view(_PIECE, np.ndarray)
    rows.append(np.rec.fromarrays([batch.actions, batch.responses, batch.lines], dtype=_ROW))
    return pieces


def _load(pieces: Array, rows: Spool, labelled: Batch) -> Batch:
    """The rows of pieces whose key is where their episode starts."""
    offsets = np.cumsum(pieces["length"]) - pieces["length"]
    # Pieces that follow each other on disk, as all do in a sorted log, are read at once.
    joined, _ = _stretches(pieces["start"] - offsets)
    records = rows.read(pieces["start"][joined].tolist(), np.add.reduceat(pieces["length"], joined).tolist())
    starts = offsets[pieces["key"] == pieces["start"]]
    return Batch(
        labelled.action_labels,
        np.insert(records["action"], starts, START),
        labelled.response_labels,
        np.insert(records["response"], starts, NONE),
        np.insert(records["line"], starts, records["line"][starts]),
    )
