"""What chooses actions."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.position import Position
from histree.engine.saving.fields import Fields, Saved


class Policy:
    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        """One of the allowed actions, which are in rising order, or START to ask for a reset."""
        raise NotImplementedError

    def dump(self) -> Fields:
        return {}

    def restore(self, saved: Saved) -> None:
        """Become what was dumped. Everything else is restored already."""
