"""`py:MODULE:NAME`: the user's own environment, a Gymnasium one, or an AALpy system under learning."""

from __future__ import annotations

import inspect
import sys
from typing import Any, cast

from histree.adapters.environment import Environment
from histree.adapters.worlds.importing import import_from
from histree.adapters.worlds.mapping import mapped
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.simulated import ModelWorld
from histree.adapters.worlds.systems import SystemUnderLearning
from histree.engine.errors import EnvironmentFailure, InputError
from histree.engine.model.model import Model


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
    if hasattr(found, "num_envs") and not hasattr(found, "actions"):
        raise InputError(
            f"{name} is a vector environment, whose step takes a batch of actions. Give one of the environments in "
            "it. To run several copies, name it and use --workers."
        )
    if _is_gymnasium(found):
        from histree.adapters.worlds.gym import GymWorld

        return GymWorld(found, options)
    if _is_system(found):
        return mapped(SystemUnderLearning(found, name, options.actions, module), options)
    if not hasattr(found, "actions"):
        raise InputError(f"{name} has no `actions`. Give it that attribute: a list of what `step` accepts.")
    if options.actions is not None:
        raise InputError(f"{name} has its own actions. Leave out --actions.")
    return mapped(found, options)


def is_foreign(found: object) -> bool:
    """Whether it has another library's interface, and so needs `adapt` even if it has `actions` and `step`."""
    return _is_gymnasium(found) or _is_system(found)


def _is_gymnasium(found: object) -> bool:
    return "gymnasium" in sys.modules and isinstance(found, sys.modules["gymnasium"].Env)


def _is_system(found: object) -> bool:
    return {"pre", "post"} <= set(dir(found))


class _Shared:
    """Marks an environment of which there is only one, so that a server gives it to one client at a time."""

    shared = True

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)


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
