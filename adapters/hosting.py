"""Calls an in-memory environment, and turns what it says and raises into the protocol's terms."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from histree.adapters.environment import Environment, Step
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError
from histree.engine.words.labels import NOTHING, Label, quoted
from histree.protocol.errors import ProtocolError
from histree.protocol.messages import Hello


class Host:
    """What the in-memory driver and the server share, so that both give one transcript."""

    def __init__(self, environment: Environment) -> None:
        if isinstance(environment, type):
            raise InputError(f"{environment.__name__} is a class. Give an instance of it: {environment.__name__}().")
        actions = _declared(environment, "actions")
        if actions is None or not callable(getattr(environment, "step", None)):
            raise InputError(
                f"{quoted(environment)} is not an environment: it needs `actions` and `step(action)`. "
                "histree.world() opens other kinds, such as Gymnasium's."
            )
        self._reset = getattr(environment, "reset", None)
        name = getattr(environment, "name", None)
        try:
            self.hello = Hello(
                actions,
                _declared(environment, "responses"),
                _declared(environment, "action_codes"),
                _declared(environment, "response_codes"),
                resettable=self._reset is not None and bool(getattr(environment, "resettable", True)),
                name=None if name is None else str(name),
            )
        except ProtocolError as error:
            raise InputError(str(error).replace(" in hello.", ".", 1)) from None
        self.step = environment.step
        # The environment gets back its own objects, such as members of an IntEnum, and not their plain labels.
        self.own_actions: dict[Label, Any] = dict(zip(self.hello.actions, actions, strict=True))

    def reset(self, seed: int | None) -> Step:
        try:
            outcome = self._reset(seed) if self._reset else None
        except (Exception, SystemExit) as error:
            raise failure(error, f"reset({seed})") from error
        return outcome if isinstance(outcome, Step) else Step(NOTHING if outcome is None else outcome)


@contextmanager
def closing(environment: Environment) -> Iterator[None]:
    """Call `close()` at the end, if there is one. Its failure does not hide an earlier one."""
    close = getattr(environment, "close", lambda: None)
    ended_well = False
    try:
        yield
        ended_well = True
    finally:
        try:
            close()
        except Exception as error:
            if ended_well:
                raise failure(error, "close()") from error


def failure(error: BaseException, call: str) -> HistreeError:
    """What to raise for an exception from the environment: one line, which says where it came from."""
    if isinstance(error, HistreeError):
        return (InputError if isinstance(error, InputError) else EnvironmentFailure)(str(error))
    frames = traceback.extract_tb(error.__traceback__)[1:]
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return EnvironmentFailure(f"The environment's {call} raised {type(error).__name__}: {str(error)[:2000]}{where}")


def _declared(environment: Environment, name: str) -> tuple[Any, ...] | None:
    values = getattr(environment, name, None)
    if isinstance(values, set | frozenset):
        return tuple(sorted(values, key=repr))  # a set's order changes with the hash seed
    try:
        return None if values is None else tuple(values)
    except TypeError:
        raise InputError(f"The environment's {name} must be a list, not {quoted(values)}.") from None
