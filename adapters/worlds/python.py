"""`py:MODULE:NAME`: the user's own environment, a Gymnasium one, or an AALpy system under learning."""

from __future__ import annotations

import inspect
import random
import sys
from collections.abc import Iterable
from typing import Any, cast

from histree.adapters.environment import Environment
from histree.adapters.worlds.importing import import_from
from histree.adapters.worlds.mapping import mapped
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.simulated import ModelWorld
from histree.engine.errors import EnvironmentFailure, InputError
from histree.engine.model.model import Model
from histree.engine.words.labels import quoted

ALPHABETS = "actions", "input_alphabet", "alphabet", "input_al", "inputs"  # the names that AALpy's users give it


def open_python(spec: str, options: WorldOptions) -> Environment:
    """NAME is an object, or a class or function that makes one from no arguments."""
    module, found = import_from(spec)
    if inspect.isclass(found) or (callable(found) and not hasattr(found, "step")):
        return adapt(_make(spec, found), spec, options, module)
    return cast(Environment, _Shared(adapt(found, spec, options, module)))


def adapt(found: Any, name: str, options: WorldOptions, module: object = None) -> Environment:
    """An environment as it is, or wrapped if it has another library's interface."""
    if isinstance(found, Model):
        return mapped(ModelWorld(found), options)
    if not callable(getattr(found, "step", None)):
        raise InputError(f"{name} is no environment: it needs `actions` and a method `step(action)`.")
    if "gymnasium" in sys.modules and isinstance(found, sys.modules["gymnasium"].Env):
        from histree.adapters.worlds.gym import GymWorld

        return GymWorld(found, options)
    if hasattr(found, "pre") and hasattr(found, "post"):
        return mapped(SystemUnderLearning(found, name, options.actions or _alphabet(found, name, module)), options)
    if not hasattr(found, "actions"):
        raise InputError(f"{name} has no `actions`. Give it that attribute: a list of what `step` accepts.")
    if options.actions is not None:
        raise InputError(f"{name} has its own actions. Leave out --actions.")
    return mapped(found, options)


class _Shared:
    """Marks an environment of which there is only one, so that a server gives it to one client at a time."""

    shared = True

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)


class SystemUnderLearning:
    """AALpy runs each query as `pre`, some steps, then `post`. Here a query is an episode."""

    def __init__(self, system: Any, name: str, actions: Iterable[Any]) -> None:
        self.name, self.actions = name, tuple(actions)
        self._system, self._running = system, False

    def reset(self, seed: int | None = None) -> None:
        self.close()
        if seed is not None:
            random.seed(seed)  # AALpy's stochastic automata draw from the global generator
        self._system.pre()
        self._running = True

    def step(self, action: Any) -> Any:
        return self._system.step(action)

    def close(self) -> None:
        if self._running:
            self._running = False
            self._system.post()


def _make(spec: str, factory: Any) -> Any:
    try:
        inspect.signature(factory).bind()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{spec} cannot be called with no arguments: {error}. Name an instance, or a function that makes one."
        ) from None
    try:
        return factory()
    except Exception as error:
        raise EnvironmentFailure(f"Making {spec} raised {type(error).__name__}: {error}") from error


def _alphabet(system: Any, name: str, module: object) -> Iterable[Any]:
    """AALpy hands the alphabet to the learner, not the system, so it is looked for where people keep it."""
    for owner in system, getattr(system, "automaton", None), module:
        if hasattr(owner, "get_input_alphabet"):
            return list(owner.get_input_alphabet())
        for attribute in (*ALPHABETS, *map(str.upper, ALPHABETS)):
            if isinstance(found := getattr(owner, attribute, None), list | tuple | range | set | frozenset):
                return sorted(found, key=repr) if isinstance(found, set | frozenset) else found
    raise InputError(f"{quoted(name)} does not say which inputs it takes. List them with --actions a,b,c.")
