"""A learned model as an environment."""

from __future__ import annotations

import random
from collections import Counter
from typing import TYPE_CHECKING

from histree.adapters.environment import Step
from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, Label

if TYPE_CHECKING:
    from histree.engine.model.model import Model


class ModelWorld:
    """Draws each response from the model's prediction. Episodes start as the learned ones did."""

    def __init__(self, model: Model, name: str = "model") -> None:
        if not model.responses or not model.actions:
            raise InputError(f"{name} has seen no step, so it cannot be simulated. Explore or fit first.")
        self.name, self.actions, self.responses = name, model.actions, model.responses
        self.resettable = model.resets > 1 or model.options.resettable
        self._starts, self._cursor = model.starts, model.cursor()
        self._final = _final_responses(model) if self.resettable else set()
        self.reset(0)

    def reset(self, seed: int | None = None) -> Step | None:
        if seed is not None:
            self._random = random.Random(seed)
        if not self._starts:
            self._cursor.skip()
            return None
        (first,) = self._random.choices(list(self._starts), list(self._starts.values()))
        self._cursor.start(first)
        return None if first is NOTHING else Step(first)

    def step(self, action: Label) -> Label | Step:
        response: Label = self._cursor.sample(action, self._random.random())
        self._cursor.advance(action, response)
        return Step(response, done=True) if response in self._final else response


def _final_responses(model: Model) -> set[Label]:
    """Those after which an episode has always ended, at least three times. The run's last step had no chance to."""
    given: Counter[Label] = Counter()
    for context in model.contexts():
        given.update(context.counts)
    endings = model.endings
    return {response for response, count in given.items() if endings.get(response, 0) >= max(count - 1, 3)}
