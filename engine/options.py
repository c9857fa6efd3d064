"""The settings of a learner, checked when they are made."""

# Not compiled: a dataclass gains nothing from it.

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real

from histree.engine.errors import InputError
from histree.engine.words.labels import quoted

PAPER_POLICIES = ("quick", "counterfactual")
POLICIES = ("curious", "random", *PAPER_POLICIES)
PRESETS = ("default", "tree", "paper")
DEFAULT_DEPTH = 16
MAX_DEPTH = 256
DEFAULT_MEMORY = 256 * 2**20
MIN_MEMORY = 2**16
DEFAULT_THRESHOLD = 3.0
DEFAULT_EXTRA_STATES = 1
MAX_EXTRA_STATES = 1000


@dataclass(frozen=True)
class Options:
    seed: int
    policy: str
    preset: str
    depth: int
    memory: int
    threshold: float | None
    resettable: bool


def checked_options(
    *,
    seed: object = 0,
    policy: object = "curious",
    preset: object = None,
    depth: object = DEFAULT_DEPTH,
    memory: object = DEFAULT_MEMORY,
    threshold: object = None,
    resettable: object = False,
) -> Options:
    """The options that a learner takes. A policy of the papers implies their preset."""
    policy = _one_of("policy", policy, POLICIES)
    implied = "paper" if policy in PAPER_POLICIES else "default"
    preset = _one_of("preset", implied if preset is None else preset, PRESETS)
    if implied == "paper":
        preset = implied
    return Options(
        seed=_whole("seed", seed, -(2**63), 2**64 - 1),
        policy=policy,
        preset=preset,
        depth=_whole("depth", depth, 0, MAX_DEPTH),
        memory=_whole("memory (in bytes)", memory, MIN_MEMORY, 2**48),
        threshold=_threshold(threshold, preset),
        resettable=bool(resettable),
    )


def checked_extra_states(value: object) -> int:
    return (
        value
        if type(value) is int and 0 <= value <= MAX_EXTRA_STATES
        else _whole("extra_states", value, 0, MAX_EXTRA_STATES)
    )


def _one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"There is no {name} {quoted(value)}. Choose from: {', '.join(choices)}.")
    return value


def _whole(name: str, value: object, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"The {name} must be a whole number from {low:,} to {high:,}, not {quoted(value)}.")
    return int(value)


def _threshold(value: object, preset: str) -> float | None:
    if value is None:
        return DEFAULT_THRESHOLD if preset == "paper" else None
    if preset != "paper":
        raise InputError('Only the preset "paper" has a threshold. The default learner grows without one.')
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"The threshold must be a finite number of at least 0, not {quoted(value)}.")
    return float(value)
