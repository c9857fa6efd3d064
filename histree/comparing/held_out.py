"""Scores a model of a world whose truth is unknown, on a fixed set of steps that no learner is shown."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import msgpack

from histree.adapters.environment import Environment
from histree.engine.errors import EnvironmentFailure
from histree.engine.model.model import Model
from histree.engine.words.labels import NOTHING, to_label
from histree.report.numbers import counted
from histree.run.in_memory import InMemoryDriver
from histree.run.session import Session
from histree.run.watchdog import run_watched

STEPS = 5000
EPISODE_STEPS = 100  # or else a state that only a reset leaves would fill the set
SEED = 2**31 - 1  # far from the runs' seeds


@dataclass
class HeldOut:
    """An event is `(action, response)`. A start is `(first response,)`, or `()` where there was none."""

    measure = "test loss"
    events: list[tuple[Any, ...]] = field(default_factory=list)

    @classmethod
    def record(cls, environment: Environment, timeout: float) -> HeldOut:
        """Take random actions."""
        held_out, learner, taken = cls(), None, 0
        resettable = hasattr(environment, "reset") and getattr(environment, "resettable", True)
        while taken < STEPS:
            session = Session(EPISODE_STEPS if resettable else STEPS, learner=learner, seed=SEED, policy="random")
            session.open_recorder = lambda _: held_out
            advance(InMemoryDriver(session, environment), session, timeout)
            learner = session.learner
            taken = learner.steps
        return held_out

    def start(self, worker: int, first_response: Any, cut: bool, /) -> None:
        self.events.append(() if first_response is NOTHING else (to_label(first_response),))

    def step(self, worker: int, action: Any, response: Any, allowed: object, /) -> None:
        self.events.append((action, to_label(response)))

    def score(self, model: Model) -> float:
        """The mean bits for each step."""
        cursor, bits, steps = model.cursor(), 0.0, 0
        # An open alphabet has one probability for all that it has not met. Unshared, it would reward ignorance.
        unmet = {event[-1] for event in self.events if event}.difference(model.responses)
        for event in self.events:
            if len(event) == 2:
                bits += cursor.advance(*event) + (math.log2(len(unmet)) if event[1] in unmet else 0.0)
                steps += 1
            else:
                cursor.start(*event)
        return bits / steps

    def to_bytes(self) -> bytes:
        return bytes(msgpack.packb(self.events))

    @classmethod
    def from_bytes(cls, data: bytes) -> HeldOut:
        return cls([tuple(event) for event in msgpack.unpackb(data, use_list=False)])


def advance(driver: InMemoryDriver, session: Session, timeout: float) -> None:
    """Take all of the session's steps. Scores after unequal numbers of steps could not be compared."""
    run_watched(driver, session, timeout)
    if session.departure:
        raise EnvironmentFailure(
            f"After {counted(session.steps_taken, 'step')} the environment {session.departure} "
            "Give it a method reset(seed)."
        )
