"""The sets of allowed actions that a run has met, numbered."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import MAX_MASKS, UNMASKED
from histree.engine.saving.fields import Fields, Saved, packed, require

OTHER: Final = 1  # any mask for which there was no room: it is known to allow only the action that was taken


@final
class Masks:
    def __init__(self, budget: i64) -> None:
        self._sets: list[tuple[int, ...]] = [(), ()]
        self._numbers: dict[tuple[int, ...], int] = {}
        self._room = budget

    def size(self) -> i64:
        return len(self._sets)

    def actions(self, mask: i64) -> tuple[int, ...]:
        """In rising order. Empty for UNMASKED and OTHER."""
        return self._sets[mask]

    def number(self, allowed: vec[i64], usable: i64) -> i64:
        """Of these actions, in rising order, out of so many."""
        if len(allowed) >= usable:
            return UNMASKED
        actions = tuple([int(action) for action in allowed])
        return self._numbers[actions] if actions in self._numbers else self._add(actions)

    def _add(self, actions: tuple[int, ...]) -> i64:
        size: i64 = 150 + 40 * len(actions)
        if self.size() == MAX_MASKS or size > self._room:
            return OTHER
        self._room -= size
        self._numbers[actions] = len(self._sets)
        self._sets.append(actions)
        return self.size() - 1

    def copy(self) -> Masks:
        twin = Masks(self._room)
        twin._sets = list(self._sets)
        twin._numbers = dict(self._numbers)
        return twin

    def dump(self) -> Fields:
        return {"sets": [{"actions": packed(vec[i64](list(actions)))} for actions in self._sets[OTHER + 1 :]]}

    def restore(self, saved: Saved, actions: i64) -> None:
        for fields in saved.items("sets"):
            allowed = tuple([int(action) for action in Saved(fields).integers("actions", -1, 0, actions - 1)])
            require(self._add(allowed) != OTHER, "list of masks")
