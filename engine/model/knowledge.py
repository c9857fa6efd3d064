"""A snapshot, with the user's labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from histree.engine.model.sifted import SiftedForecaster
from histree.engine.model.snapshot import Snapshot
from histree.engine.saving.fields import Fields
from histree.engine.vectors import counting
from histree.engine.words.labels import UNSEEN
from histree.engine.words.noise import Noise
from histree.engine.words.sieve import Sieve
from histree.engine.words.vocabulary import Vocabulary


@final
class Knowledge:
    """`revive` makes knowledge again from a file's bytes. Only the learner can, since it knows every part."""

    def __init__(
        self,
        snapshot: Snapshot,
        actions: Vocabulary,
        responses: Vocabulary,
        note: str,
        revive: Callable[[bytes], Knowledge],
    ) -> None:
        self.snapshot = snapshot
        self.actions = actions
        self.responses = responses
        self.note = note
        self.revive = revive
        self.outcomes: list[object] = [*responses.labels, UNSEEN] if responses.is_open else responses.labels
        self.every_outcome = counting(len(self.outcomes))
        self.noise = Noise()  # that its responses hide
        leader = snapshot.blend.leader_with_states()
        self._sifted: SiftedForecaster | None = leader if isinstance(leader, SiftedForecaster) else None
        self._told: Knowledge | None = None

    def sieve(self) -> Sieve | None:
        return None if self._sifted is None else self._sifted.sieve

    def told(self) -> Knowledge:
        """What a model shows: where fields are noise, the knowledge of the responses without them."""
        sifted = self._sifted
        if sifted is not None and self._told is None:
            kernels = self.responses.renamed(sifted.sieve.kernels)
            self._told = Knowledge(sifted.snapshot, self.actions, kernels, self.note, self.revive)
            self._told.noise = sifted.sieve.noise()
        return self if self._told is None else self._told

    def dump(self) -> Fields:
        labels = {"actions": self.actions.dump(), "responses": self.responses.dump()}
        return {**labels, "usable": None, "note": self.note, **self.snapshot.dump()}
