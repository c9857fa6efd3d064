"""What a policy may ask of the learners, without knowing which of them answers."""

from __future__ import annotations

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.position import Position
from histree.engine.model.machine import Machine

NO_PROPOSAL: Final = -1


class Adviser:
    def propose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        """The next action of an experiment: an allowed one, START, or NO_PROPOSAL."""
        return NO_PROPOSAL

    def guide(self) -> Machine | None:
        """The machine to plan on. Its states keep their meaning until the edition changes."""
        return None

    def edition(self) -> i64:
        return 0

    def suspects_hidden_state(self) -> bool:
        """Whether more than the last response is known to matter."""
        return False
