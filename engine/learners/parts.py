"""The two parts that a preset and a policy supply to the core."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.position import Position
from histree.engine.saving.fields import Fields, Saved


@final
class Rule:
    """A context of the MDL tree in the core's numbers. `summary.Context` explains the fields."""

    def __init__(self, action: int, past: list[tuple[int, int]], counts: dict[int, int], parent: int) -> None:
        self.action = action
        self.past = past  # oldest first; an action of -1 is any
        self.counts = counts
        self.parent = parent  # an index among the rules, or -1
        self.probabilities: dict[int, float] = {}


@final
class Diagram:
    """The state machine in the core's numbers. `summary.StateMachine` explains the fields."""

    def __init__(
        self, states: int, initial: int, edges: list[tuple[int, int, int, int, int]], bits_saved: float
    ) -> None:
        self.states = states
        self.initial = initial
        self.edges = edges  # (source, action, response, target, count)
        self.bits_saved = bits_saved


class Forecaster:
    """Predicts, and learns nothing."""

    def reader(self) -> Forecaster:
        """A forecaster for one history, which is told each of its events through `advance`."""
        return self

    def advance(self, action: i64, response: i64) -> None:
        """As `Position.advance`."""

    def diagram(self, first_response: int) -> Diagram | None:
        """The state machine, if that is the shorter description. It starts with this response; -1 is no start."""
        return None

    def forecast(self, position: Position, action: i64, responses: vec[i64]) -> vec[float]:
        """The probability of each of these responses. The action may be one that was never taken."""
        raise NotImplementedError

    def rules(self) -> list[Rule]:
        """The MDL tree, parents first."""
        raise NotImplementedError


class Modeller:
    """Learns a model from events."""

    def observe(self, position: Position, action: i64, response: i64) -> float:
        """Learn from a step, and return the bits that it cost beforehand.

        The step is the window's latest event, and the position and the alphabets are as they were before it.
        """
        raise NotImplementedError

    def interrupt(self, position: Position, action: i64, response: i64) -> None:
        """As `observe`, for (START, first response) and (GAP, NO_RESPONSE)."""

    def snapshot(self) -> Forecaster:
        """A copy that shares nothing that will change."""
        raise NotImplementedError

    def dump(self) -> Fields:
        raise NotImplementedError

    def restore(self, saved: Saved) -> None:
        """Become what was dumped. The alphabets and the window are restored already."""
        raise NotImplementedError


class Policy:
    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        """One of the allowed actions, which are in rising order, or START to ask for a reset."""
        raise NotImplementedError

    def dump(self) -> Fields:
        return {}

    def restore(self, saved: Saved) -> None:
        """Become what was dumped. Everything else is restored already."""
