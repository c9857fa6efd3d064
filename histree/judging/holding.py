"""Sets some of a log's episodes aside, and scores the model on them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Final

import numpy as np

from histree.adapters.logs.batch import START, Array, Batch
from histree.adapters.logs.disk_sort import Spool
from histree.adapters.logs.held_out import KEPT_SCORES, Holdout
from histree.engine.errors import InputError
from histree.engine.model.model import Model
from histree.engine.words.labels import Label, quoted
from histree.judging.scorer import Scorer

_ROW: Final = np.dtype([("action", "i4"), ("response", "i4"), ("line", "i8"), ("worker", "i4")])
_SLACK: Final = 1e-6  # for rounding
_GOLDEN: Final = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, and keep step with no pattern in a log


class Holding(Spool):
    """The held episodes wait on disk. The first episode is always learned from."""

    def __init__(self, share: float) -> None:
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 < share < 1:
            raise InputError(f"The holdout is {quoted(share)}. Give a share between 0 and 1, such as 0.2.")
        super().__init__(_ROW)
        self._share, self._episodes = share, 0
        self._parts: list[tuple[list[Label], list[Label], int, int] | bool] = []
        self._is_held: dict[int, bool] = {}  # each worker's episode
        self._endings: dict[tuple[int, bool], int] = {}  # of each worker's last held episode, and last kept one

    def keep(self, batch: Batch) -> Batch:
        """The rows to learn from."""
        held, actions = np.zeros(len(batch), bool), batch.actions.copy()
        numbers = self._episodes + np.cumsum(batch.starts) - 1
        self._episodes += int(batch.starts.sum())
        for worker, rows in batch.by_worker():
            places = np.arange(len(batch))[rows]
            starts = batch.starts[rows]
            chosen = np.append(self._is_held.get(worker, False), self._is_chosen(numbers[rows][starts]))
            held[rows], self._is_held[worker] = chosen[np.cumsum(starts)], bool(chosen[-1])
            # A start says how the episode before it ended, which must follow that episode to its own side.
            for at, last, own in zip(places[starts].tolist(), chosen.tolist(), chosen[1:].tolist(), strict=False):
                self._endings[worker, last] = actions[at]
                actions[at] = self._endings.get((worker, own), START)
        batch = replace(batch, actions=actions)
        if held.any():
            aside = batch[held].trimmed()
            workers = np.zeros(len(aside), np.int32) if aside.workers is None else aside.workers
            self._parts.append((aside.action_labels, aside.response_labels, self.size, len(aside)))
            self.append(np.rec.fromarrays([aside.actions, aside.responses, aside.lines, workers], dtype=_ROW))
        return batch[~held]

    def _is_chosen(self, numbers: Array) -> Array:
        """One episode from each block of 1 / share."""
        blocks = np.floor(numbers * self._share + _SLACK)
        low, high = (np.ceil((each - _SLACK) / self._share) for each in (blocks, blocks + 1))
        chosen: Array = numbers == low + np.floor((blocks + 1) * _GOLDEN % 1 * (high - low))
        return chosen

    def end_log(self, ended: bool) -> None:
        """`ended` is whether its last episode did, and was not just stopped."""
        self._parts.append(ended)
        self._is_held.clear()
        self._endings.clear()

    def result(self, model: Model) -> Holdout:
        scorer = Scorer(model, top=0, by_episode=True, guessing=True)
        for part in self._parts:
            if isinstance(part, bool):
                scorer.end_log(part)
            else:
                records = self.read([part[2]], [part[3]])
                coded = part[0], records["action"], part[1], records["response"]
                scorer.add(Batch(*coded, records["line"], records["worker"]))
        if not scorer.steps:
            raise InputError(
                f"--holdout sets whole episodes aside, and needs more than the {self._episodes:,} found. Name them "
                "with --episode. For one unbroken history, bits_per_step is already the loss on steps not yet learned."
            )
        worst = scorer.worst_steps()
        loss, accuracy = scorer.bits / scorer.steps, scorer.guessed / scorer.steps
        return Holdout(len(worst), scorer.steps, loss, accuracy, model.steps, worst[:KEPT_SCORES])
