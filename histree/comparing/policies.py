"""A user's own policy, which chooses the actions while histree's learner watches."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Final

from histree.adapters.worlds.importing import import_object
from histree.engine.errors import HistreeError, InputError
from histree.engine.options import POLICIES
from histree.engine.words.labels import RESET, quoted
from histree.protocol.messages import Hello
from histree.run.session import Session, Worker

Policy = str | Callable[..., Any]  # a built-in one's name, MODULE:NAME, or what makes one

_MOST_RESETS: Final = 1000  # in a row, after which a run would never end
_OFFERED: Final = "actions", "seed", "learner"


def is_own(policy: Policy) -> bool:
    return policy not in POLICIES


def maker_of(policy: Policy) -> Callable[..., Any]:
    if isinstance(policy, str) and ":" not in policy:
        raise InputError(
            f"There is no policy {quoted(policy)}. Choose from {', '.join(POLICIES)}, or give MODULE:NAME."
        )
    maker = import_object(policy) if isinstance(policy, str) else policy
    if not callable(maker):
        raise InputError(
            f"Each run needs its own copy of {quoted(policy)}. Give its class, or a function that makes it."
        )
    _arguments(maker, dict.fromkeys(_OFFERED))
    return maker


def _arguments(maker: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    """A parameter gets what it names. Others that need a value get the rest, in order."""
    parameters = inspect.signature(maker).parameters
    spare = [value for name, value in offered.items() if name not in parameters]
    arguments = {}
    for name, parameter in parameters.items():
        if name in offered:
            arguments[name] = offered[name]
        elif parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            if not spare:
                raise InputError(f"{quoted(maker)} needs `{name}`. A policy is made from {', '.join(_OFFERED)}.")
            arguments[name] = spare.pop(0)
    return arguments


class SteeredSession(Session):
    def __init__(self, policy: Policy, seed: int, **options: Any) -> None:
        super().__init__(0, seed=seed, **options)
        self._maker, self._seed = maker_of(policy), seed

    def join(self, hello: Hello) -> Worker:
        worker = super().join(hello)
        with _blaming("as it was made"):
            offered = dict(zip(_OFFERED, (hello.actions, self._seed, self.learner), strict=True))
            chooser = self._maker(**_arguments(self._maker, offered))
        if chooser is self.learner or not callable(getattr(chooser, "act", chooser)):
            raise InputError(f"The policy is {quoted(chooser)}. It must be a new object with a method act(allowed).")
        worker._history = _Steered(worker._history, chooser, hello)  # type: ignore[assignment]
        return worker


class _Steered:
    """Stands in for the learner's history. It asks the policy, and tells both what happened."""

    def __init__(self, history: Any, chooser: Any, hello: Hello) -> None:
        self._history, self._hello = history, hello
        self._act = getattr(chooser, "act", chooser)
        self._start = getattr(chooser, "start", lambda first: None)
        self._observe = getattr(chooser, "observe", lambda action, response: None)
        self._allowed: Any = None
        self._resets = 0

    def act(self, allowed: Any) -> Any:
        self._allowed = None if allowed is None else tuple(allowed)
        choices = self._hello.actions if allowed is None else self._allowed
        with _blaming("in act"):
            action = self._act(choices)
            if action is not RESET and action not in choices:
                raise ValueError(f"it chose {quoted(action)}, which is not one of {quoted(list(choices))}")
            self._resets = self._resets + 1 if action is RESET else 0
            if self._resets > (_MOST_RESETS if self._hello.resettable else 0):
                raise ValueError("it only resets" if self._hello.resettable else "the world cannot be reset")
        return action

    def start(self, first: Any) -> None:
        self._history.start(first, ended=self._resets == 0)
        with _blaming("in start"):
            self._start(first)

    def observe(self, action: Any, response: Any) -> None:
        self._history.observe(action, response, self._allowed)
        with _blaming("in observe"):
            self._observe(action, response)


class PolicyError(HistreeError):
    """A user's policy raised, or chose what it may not."""


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise PolicyError(f"The policy failed {where}: {type(error).__name__}: {error}") from error
