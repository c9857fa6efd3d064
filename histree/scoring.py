"""How well a model predicts a log that it has not learned from, and where it is most surprised."""

from __future__ import annotations

import heapq
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Final, Literal

import numpy as np

from histree.adapters.logs.batch import Array, Batch, outside
from histree.adapters.logs.matching import Matcher
from histree.adapters.logs.own_reader import Run
from histree.adapters.logs.reader import Log, log_of
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.model.model import Model
from histree.engine.words.labels import Label, Mark, quoted
from histree.loading import load

_EXPECTED: Final = 3


@dataclass(frozen=True)
class Surprise:
    line: int  # in the file, from 1; for data in memory, the index, from 0
    step: int  # among the steps scored, from 1
    action: Label
    response: Label
    bits: float
    expected: dict[Label | Mark, float]  # the likeliest few responses, likeliest first; none for an unknown action


@dataclass(frozen=True)
class Score:
    steps: int
    bits: float
    gaps: int  # rows with an empty cell, which are not scored
    unseen: int  # steps whose action or response the model does not know
    surprises: tuple[Surprise, ...]  # the greatest first

    @property
    def bits_per_step(self) -> float:
        return self.bits / self.steps


def score(
    model: Model | Learner | str | os.PathLike[str],
    log: Any = None,
    /,
    *,
    responses: Any = None,
    actions: Any = None,
    episodes: Any = None,
    response: str | None = None,
    action: str | Literal[False] | None = None,
    episode: str | Sequence[str] | Literal[False] | None = None,
    format: str | None = None,
    case: str | None = None,
    missing: Sequence[Any] = (),
    encoding: str | None = None,
    top: int = 10,
    distinct: bool = False,
) -> Score:
    """The model's loss on a log, given as to `fit`, and the `top` most surprising steps. The model learns nothing.

    With `distinct`, each pair of an action and a response is listed once, at its most surprising step.
    """
    source = log_of(
        log, responses, actions, episodes, episode,
        response=response, action=action, format=format, case=case, missing=missing, encoding=encoding,
    )  # fmt: skip
    if isinstance(model, str | os.PathLike):
        model = load(model)
    if isinstance(model, Learner):
        model = model.model()
    if not isinstance(model, Model):
        raise InputError(f"score takes a model or its file's name first, and then the log. It got {quoted(model)}.")
    if not isinstance(top, int) or top < 0:
        raise InputError(f"top is {quoted(top)}. Give a whole number, 0 or more.")
    result = score_log(model, source, top, distinct)
    for message in source.reading.warnings:
        warnings.warn(message, stacklevel=2)
    return result


def score_log(
    model: Model, log: Log, top: int, distinct: bool, on_batch: Callable[[int], None] = lambda steps: None
) -> Score:
    known_actions, known_responses = set(model.actions), set(model.responses)
    walks: dict[int, _Walk] = {}
    surprises: list[Surprise] = []
    steps, bits, unseen, matcher = 0, 0.0, 0, None
    for part in log.read(model):
        if isinstance(part, Run):
            continue
        matcher = matcher or Matcher(model.actions, model.responses, log.reading)
        batch = matcher.match(part)
        is_step = batch.actions >= 0
        numbers = steps + np.cumsum(is_step)
        for worker, rows in batch.by_worker():
            if worker not in walks:
                walks[worker] = _Walk(model, distinct)
            least = surprises[-1].bits if top and len(surprises) == top else -np.inf
            cost, found = walks[worker].advance(batch[rows], numbers[rows], top, least)
            surprises = sorted(surprises + found, key=lambda surprise: (-surprise.bits, surprise.step))
            surprises = (_first_of_each_pair(surprises) if distinct else surprises)[:top]
            bits += cost
        new = outside(batch.action_labels, batch.actions, known_actions)
        unseen += int((is_step & (new | outside(batch.response_labels, batch.responses, known_responses))).sum())
        steps += int(is_step.sum())
        on_batch(steps)
    if not steps:
        raise log.reading.no_steps()
    if unseen > steps / 2:
        log.reading.warnings.append(
            f"{unseen:,} of the {steps:,} steps of {log.reading.name} have a label that the model does not know. "
            f"Check that it was read rightly: {log.reading.description or 'as given'}."
        )
    return Score(steps, bits, log.reading.gaps, unseen, tuple(surprises))


def _first_of_each_pair(surprises: list[Surprise]) -> list[Surprise]:
    firsts: dict[tuple[Label, Label], Surprise] = {}
    for surprise in surprises:
        firsts.setdefault((surprise.action, surprise.response), surprise)
    return list(firsts.values())


class _Walk:
    """One history's way through the model."""

    def __init__(self, model: Model, distinct: bool) -> None:
        self._actions, self._distinct = set(model.actions), distinct
        self._scout = model.cursor()
        self._follower = model.cursor()

    def advance(self, batch: Batch, numbers: Array, top: int, least: float) -> tuple[float, list[Surprise]]:
        """The batch's bits, and its `top` surprises of those that reach `least`."""
        bits = self._scout.advance_coded(*batch.coded())
        rows = np.flatnonzero((batch.actions >= 0) & (bits >= least))
        rows = rows[np.argsort(-bits[rows], kind="stable")]
        if self._distinct:
            pairs = batch.actions[rows].astype(np.int64) * len(batch.response_labels) + batch.responses[rows]
            rows = rows[np.sort(np.unique(pairs, return_index=True)[1])]
        found, done = [], 0
        # Only once a batch is scored is it known where to stop and ask what was expected.
        for row in sorted(rows[:top].tolist()):
            self._follower.advance_coded(*batch[done:row].coded())
            action, response = batch.action_labels[batch.actions[row]], batch.response_labels[batch.responses[row]]
            law = self._follower.predict(action) if action in self._actions else {}
            expected = dict(heapq.nlargest(_EXPECTED, law.items(), key=itemgetter(1)))
            found.append(
                Surprise(int(batch.lines[row]), int(numbers[row]), action, response, float(bits[row]), expected)
            )
            done = row
        self._follower.advance_coded(*batch[done:].coded())
        return float(bits.sum()), found
