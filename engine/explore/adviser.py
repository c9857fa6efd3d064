"""What a policy may ask of the learners, without knowing which of them answers."""

from __future__ import annotations

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.position import Position
from histree.engine.model.machine import Machine
from histree.engine.saving.fields import Fields, Saved

NO_PROPOSAL: Final = -1


class Follower:
    """Follows one history by a belief, where the steps leave the state in doubt."""

    def advance(self, action: i64, response: i64) -> i64:
        """As `Position.advance`. Returns the likeliest state."""
        raise NotImplementedError

    def dump(self) -> Fields:
        raise NotImplementedError

    def restore(self, saved: Saved) -> None:
        raise NotImplementedError


class Adviser:
    def propose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        """The next action of an experiment: an allowed one, START, or NO_PROPOSAL."""
        return NO_PROPOSAL

    def guide(self) -> Machine | None:
        """The machine to plan on. Its states keep their meaning until the edition changes."""
        return None

    def follower(self) -> Follower | None:
        """A new one, for a model that stands in place of the guide."""
        return None

    def edition(self) -> i64:
        return 0

    def suspects_hidden_state(self) -> bool:
        """Whether more than the last response is known to matter."""
        return False
