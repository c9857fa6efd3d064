"""One history's belief about its hidden state, and what that predicts."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START
from histree.engine.explore.adviser import Follower
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import floats

_NEGLIGIBLE: Final = 1e-7  # a state's share of a belief


@final
class Filter(Follower):
    """It takes words that the model never met."""

    def __init__(self, hmm: Hmm) -> None:
        self._hmm = hmm
        self._width = hmm.states + 1
        self._beliefs = floats(2 * self._width)  # two rows, which take turns
        self._at: i64 = 0
        self._doubt = 1.0 / (hmm.steps() + 2.0)  # the share that is left for what the model has no word for
        self._forget()

    def _forget(self) -> None:
        for state in range(self._hmm.states):
            self._beliefs[self._at + state] = self._hmm.occupancy[state]

    def probability(self, action: i64, response: i64, fallback: float) -> float:
        hmm = self._hmm
        if action >= hmm.actions:
            return fallback
        own = 0.0
        if response < hmm.responses:
            own = hmm.advance(self._beliefs, self._at, self._width - self._at, action, response, 0.0)
            own /= sum(self._beliefs[self._at : self._at + hmm.states])  # which lacks the states that were dropped
        return own + self._doubt * (fallback - own)

    def take(self, action: i64, response: i64, fallback: float) -> float:
        """Move past an event, and return the probability that it had."""
        hmm, beliefs, at = self._hmm, self._beliefs, self._at
        if action == START:
            for state in range(self._width):
                beliefs[at + state] = 1.0 if state == hmm.states else 0.0
        elif action == GAP or action >= hmm.actions:
            self._forget()
            return fallback
        self._at = self._width - at
        own = hmm.advance(beliefs, at, self._at, action, min(response, hmm.responses), _NEGLIGIBLE)
        own = own if response < hmm.responses else 0.0
        return own + self._doubt * (fallback - own)

    def advance(self, action: i64, response: i64) -> i64:
        self.take(action, response, 0.0)
        best: i64 = 0
        for state in range(self._hmm.states):
            if self._beliefs[self._at + state] > self._beliefs[self._at + best]:
                best = state
        return best

    def copy(self) -> Filter:
        twin = Filter(self._hmm)
        twin._beliefs, twin._at = self._beliefs[:], self._at
        return twin

    def dump(self) -> Fields:
        return {"belief": packed(self._beliefs[self._at : self._at + self._hmm.states])}

    def restore(self, saved: Saved) -> None:
        belief = saved.floats("belief", self._hmm.states, 0.0, 2.0)
        require(sum(belief) > 0.5, "belief")
        for state in range(len(belief)):
            self._beliefs[self._at + state] = belief[state]
