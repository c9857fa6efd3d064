"""Reads the learning curve: how well the model predicts by now, and whether that is still changing."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from histree.engine.model.contexts import Context
from histree.engine.model.state_machine import StateMachine

Curve = Sequence[tuple[int, float]]  # steps, and the total bits by then
Direction = Literal["improving", "learning", "level", "unsettled", "worsening", "unknown"]

FEWEST_STEPS = 200  # below this, no verdict
SMALLEST_CHANGE = 0.005  # bits a step
LEVEL_SHARE = 0.2  # a greater change is not called level, even where chance could explain it
STEPS_AN_OUTCOME = 20  # with fewer, a flat curve only means that new things still turn up
STANDARD_ERRORS = 2.5
MEDIAN_SQUARED_NORMAL = 0.455


@dataclass(frozen=True)
class Stretch:
    """The steps from `begin` to `end`, and their mean surprise."""

    begin: int
    end: int
    rate: float

    @property
    def steps(self) -> int:
        return self.end - self.begin


@dataclass(frozen=True)
class Trend:
    direction: Direction
    recent: Stretch  # about the last third of the run
    earlier: Stretch | None  # what `recent` was held against


def stretches(curve: Curve, shortest: int = 1) -> list[Stretch]:
    """The run cut at the curve's points, into pieces of at least `shortest` steps where it is that long."""
    cuts = [(0, 0.0)]
    for steps, bits in curve:
        if steps - cuts[-1][0] >= shortest and curve[-1][0] - steps >= shortest:
            cuts.append((steps, bits))
    if curve and curve[-1][0] > cuts[-1][0]:
        cuts.append(curve[-1])
    return [Stretch(begin, end, (after - before) / (end - begin)) for (begin, before), (end, after) in pairwise(cuts)]


def outcomes(machine: StateMachine, contexts: Sequence[Context]) -> int:
    """How many things a model has had to learn, in the shorter of its two descriptions."""
    return sum(len(context.counts) for context in contexts) if machine.of_contexts else len(machine.transitions)


def trend(curve: Curve, outcomes: int) -> Trend:
    pieces = stretches(curve)
    if not pieces:
        return Trend("unknown", Stretch(0, 0, 0.0), None)
    steps = pieces[-1].end
    recent = _joined([piece for piece in pieces if piece.end > steps * 0.7])
    before = [piece for piece in pieces if steps * 0.4 < piece.end <= recent.begin]
    if steps < FEWEST_STEPS or not before:
        return Trend("unknown", recent, None)
    earlier = _joined(before)
    variance = _step_variance([piece for piece in pieces if piece.end > steps / 8])
    error = math.sqrt(variance * (1 / recent.steps + 1 / earlier.steps))
    fall = earlier.rate - recent.rate
    if abs(fall) > max(STANDARD_ERRORS * error, SMALLEST_CHANGE):
        return Trend("improving" if fall > 0 else "worsening", recent, earlier)
    if steps < STEPS_AN_OUTCOME * outcomes:
        return Trend("learning", recent, earlier)
    is_level = abs(fall) <= max(LEVEL_SHARE * earlier.rate, SMALLEST_CHANGE)
    return Trend("level" if is_level else "unsettled", recent, earlier)


def _joined(pieces: Sequence[Stretch]) -> Stretch:
    begin, end = pieces[0].begin, pieces[-1].end
    return Stretch(begin, end, sum(piece.rate * piece.steps for piece in pieces) / (end - begin))


def _step_variance(pieces: Sequence[Stretch]) -> float:
    """The variance of one step's surprise, from neighbouring pieces. The median ignores a burst of learning."""
    squares = [(a.rate - b.rate) ** 2 / (1 / a.steps + 1 / b.steps) for a, b in pairwise(pieces)]
    return statistics.median(squares) / MEDIAN_SQUARED_NORMAL
