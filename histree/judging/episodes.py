"""The surprise of whole episodes: their steps, that they went on, and that they ended."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from histree.adapters.logs.batch import START, Array, Batch
from histree.judging.ends import Ends, Follower

TOTALS: Final = np.dtype([("line", "i8"), ("steps", "i8"), ("bits", "f8"), ("worst", "f8"), ("end", "f8")])


@dataclass(frozen=True, slots=True)
class Episode:
    episode: Any  # as the log names it; a tuple, where several columns do
    line: int  # of its last row
    steps: int
    bits: float  # of its steps, of going on before each, and of its end
    worst: float  # the most bits of one step or of the end
    end: float  # the bits of its end


@dataclass(frozen=True)
class Totals:
    """Some episodes that are over."""

    records: Array
    names: list[Any]

    def episodes(self, chosen: Array | None = None) -> Iterator[Episode]:
        chosen = np.arange(len(self.records)) if chosen is None else chosen
        for at, record in zip(chosen.tolist(), self.records[chosen].tolist(), strict=True):
            yield Episode(_tidy(self.names[at]), *record)


class EpisodeTally:
    """For one history. Rows before its first start belong to no episode."""

    def __init__(self, ends: Ends | None) -> None:
        self._follower = ends and Follower(ends)
        self._open = Totals(np.zeros(0, TOTALS), [])
        self._chance = 0.0  # that the episode ends after the last row

    def add(self, batch: Batch, bits: Array) -> Totals:
        """Takes each step's bits, and returns the episodes that the batch's starts close."""
        starts, is_step = batch.starts, batch.actions >= 0
        if not len(batch) or not (self._open.names or starts.any()):
            return Totals(np.zeros(0, TOTALS), [])
        end_bits = np.zeros(len(batch))
        if self._follower:
            chances = np.append(self._chance, self._follower.advance(batch))
            self._chance, before = chances[-1], chances[:-1]
            ends = (batch.actions == START) & (before > 0)
            end_bits[ends] = -np.log2(before[ends])
            bits = bits - np.log2(1 - before * is_step)
        # A start's row bears the end of the episode before it.
        owners, costs = np.cumsum(starts) - starts, bits + end_bits
        records = np.zeros(int(starts.sum()) + 1, TOTALS)
        records[: len(self._open.names)] = self._open.records
        records["steps"] += np.bincount(owners[is_step], minlength=len(records))
        records["bits"] += np.bincount(owners, costs, len(records))
        records["end"][:-1] = end_bits[starts]
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        records["worst"][: len(firsts)] = np.maximum(
            records["worst"][: len(firsts)], np.maximum.reduceat(costs, firsts)
        )
        lasts = np.append(np.flatnonzero(starts), len(batch)) - 1
        records["line"][lasts >= 0] = batch.lines[lasts[lasts >= 0]]
        names = self._open.names + (batch.names[starts].cells() if batch.names else [None] * (len(records) - 1))
        records = records[len(records) - len(names) :]
        self._open = Totals(records[-1:], names[-1:])
        return Totals(records[:-1], names[:-1])

    def finish(self, ended: bool) -> Totals:
        """Close the last episode, which `ended` or else was only stopped."""
        last, self._open = self._open, Totals(np.zeros(0, TOTALS), [])
        if ended and self._chance:
            last.records["end"] = end = -np.log2(self._chance)
            last.records["bits"] += end
            last.records["worst"] = np.maximum(last.records["worst"], end)
        self._chance = 0.0
        return last


def _tidy(name: Any) -> Any:
    return name.strip() if isinstance(name, str) else tuple(map(_tidy, name)) if isinstance(name, tuple) else name
