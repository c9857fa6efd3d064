"""One edge of a machine, in the user's labels."""

# Not compiled: dataclasses gain nothing from it.

from __future__ import annotations

from dataclasses import dataclass

from histree.engine.words.labels import Label


@dataclass(frozen=True, slots=True)
class Transition:
    """One answer that a state gave to an action, and the state that followed."""

    source: int
    action: Label
    response: Label
    target: int
    count: int  # 0 in a machine that was written down, and not learned
    probability: float  # among the answers that this state gave to this action; they sum to 1
    done: bool = False  # whether this answer ends the episode. Its target is then the final state
    ending: float = 0.0  # the share of episodes that stopped here: 1 if done, and else as by a time limit
