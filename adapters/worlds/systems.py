"""AALpy's systems under learning."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

from histree.adapters.environment import Step
from histree.engine.errors import InputError
from histree.engine.words.labels import Label, quoted, to_label

ALPHABETS = "actions", "input_alphabet", "alphabet", "input_al", "inputs"  # the names that AALpy's users give it


class SystemUnderLearning:
    """AALpy runs each query as `pre`, some steps, then `post`. Here a query is an episode."""

    def __init__(self, system: Any, name: str, actions: Sequence[Any] | None, module: object) -> None:
        self._system, self._running = system, False
        own = list(_alphabet(system, module))
        if not (actions or own):
            raise InputError(f"{quoted(name)} does not say which inputs it takes. List them with --actions a,b,c.")
        self.name, self.actions = name, tuple(map(_named, actions or own))
        letters = {_named(letter): letter for letter in own if _is_object(letter)}
        self._letters = {
            action: letters.get(action, letter) for action, letter in zip(self.actions, actions or own, strict=True)
        }

    def reset(self, seed: int | None = None) -> Step | None:
        self.close()
        if seed is not None:
            random.seed(seed)  # AALpy's stochastic automata draw from the global generator
        self._system.pre()
        self._running = True
        state: Any = getattr(getattr(self._system, "automaton", None), "current_state", None)
        shown = next((name for name in ("is_accepting", "output") if hasattr(state, name)), None)
        return Step(getattr(state, shown)) if shown else None

    def step(self, action: Any) -> Any:
        response = self._system.step(self._letters[action])
        return response.name if isinstance(response, Enum) and _is_object(response) else response

    def close(self) -> None:
        if self._running:
            self._running = False
            self._system.post()


def _alphabet(system: Any, module: object) -> Iterable[Any]:
    """AALpy hands the alphabet to the learner, not the system, so it is looked for where people keep it."""
    for owner in system, getattr(system, "automaton", None), module:
        if isinstance(getattr(getattr(owner, "initial_state", None), "transitions", None), list):
            return [None]  # a Markov chain
        if hasattr(owner, "get_input_alphabet"):
            return list(owner.get_input_alphabet())
        for attribute in (*ALPHABETS, *map(str.upper, ALPHABETS)):
            if isinstance(found := getattr(owner, attribute, None), list | tuple | range | set | frozenset):
                return sorted(found, key=repr) if isinstance(found, set | frozenset) else found
    return ()


def _is_object(letter: object) -> bool:
    try:
        to_label(letter)
    except InputError:
        return True
    return False


def _named(letter: Any) -> Label:
    """AALpy takes any object for an input, such as a method and its arguments. That goes by its name."""
    if not _is_object(letter):
        return to_label(letter)
    name = letter.name if isinstance(letter, Enum) else getattr(letter, "__name__", None) or str(letter)
    if " at 0x" in name:
        raise InputError(f"The input {quoted(letter)} has no name that would last. Give its class a __repr__.")
    return name
