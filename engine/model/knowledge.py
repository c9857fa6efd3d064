"""A snapshot, with the user's labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from histree.engine.model.snapshot import Snapshot
from histree.engine.saving.fields import Fields
from histree.engine.vectors import counting
from histree.engine.words.labels import UNSEEN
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

    def dump(self) -> Fields:
        labels = {"actions": self.actions.dump(), "responses": self.responses.dump()}
        return {**labels, "usable": None, "note": self.note, **self.snapshot.dump()}
