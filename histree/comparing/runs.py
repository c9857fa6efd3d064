"""One policy in one world with one seed. The result depends on nothing else, so it can be run anywhere."""

from __future__ import annotations

import hashlib
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from histree.adapters.environment import Environment
from histree.adapters.hosting import closing, failure
from histree.comparing.held_out import HeldOut, advance
from histree.comparing.policies import Policy, SteeredSession, is_own
from histree.comparing.truth import Probes
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError
from histree.run.in_memory import InMemoryDriver
from histree.run.session import Session
from histree.version import VERSION

_GLOBAL_STATE = threading.Lock()  # a Dask worker may have several threads


@dataclass(frozen=True)
class Subject:
    """A world, ready to be run many times."""

    name: str
    make: Callable[[], Environment]
    exam: Probes | HeldOut
    fingerprint: str  # changes when the world does
    timeout: float  # seconds for each answer
    untrained: float  # the score of a model that has seen no step


@dataclass(frozen=True)
class Contender:
    name: str
    policy: Policy
    fingerprint: str  # changes when the policy does


@dataclass(frozen=True)
class Run:
    subject: Subject
    contender: Contender
    seed: int
    steps: int
    options: dict[str, Any]

    @property
    def key(self) -> str:
        """Equal for runs that give equal results."""
        settings = self.contender.fingerprint, self.seed, self.steps, sorted(self.options.items())
        return digest(VERSION, self.subject.fingerprint, settings)

    def __call__(self) -> list[float]:
        """The score at each checkpoint."""
        scores = []
        try:
            with fresh(self.subject.make, self.seed) as environment:
                session = session_for(self.contender.policy, self.seed, self.options)
                driver = InMemoryDriver(session, environment)
                for steps in checkpoints(self.steps):
                    session.steps = steps
                    advance(driver, session, self.subject.timeout)
                    scores.append(self.subject.exam.score(session.learner.model()))
        except HistreeError as error:
            kind = InputError if isinstance(error, InputError) else EnvironmentFailure
            raise kind(f"{self.subject.name}, policy {self.contender.name}, seed {self.seed}: {error}") from error
        return scores


def session_for(policy: Policy, seed: int, options: dict[str, Any]) -> Session:
    return (
        SteeredSession(policy, seed, **options) if is_own(policy) else Session(0, seed=seed, policy=policy, **options)
    )


def checkpoints(steps: int) -> list[int]:
    """Two for each doubling from 10 steps on, and the end."""
    return [
        *sorted({round(10 * 2 ** (n / 2)) for n in range(2 * steps.bit_length()) if 11 * 2 ** (n / 2) < steps}),
        steps,
    ]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@contextmanager
def fresh(make: Callable[[], Environment], seed: int) -> Iterator[Environment]:
    """A new copy of a world. It may print, and may draw on the global generators, which are seeded meanwhile."""
    with _GLOBAL_STATE, redirect_stdout(sys.stderr):
        before = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        try:
            try:
                environment = make()
            except Exception as error:
                raise failure(error, "constructor") from error
            with closing(environment):
                yield environment
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])
