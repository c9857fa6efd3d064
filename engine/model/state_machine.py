"""The machine, as plain data in the user's labels."""

# Not compiled: dataclasses gain nothing from it.

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, Label, Mark, quoted


@dataclass(frozen=True, slots=True)
class Transition:
    """One answer that a state gave to an action, and the state that followed."""

    source: int
    action: Label
    response: Label
    target: int
    count: int
    probability: float  # among the answers that this state gave to this action; they sum to 1
    done: bool = False  # whether this answer ends the episode. Its target is then the final state
    ending: float = 0.0  # the share of episodes that stopped here: 1 if done, and else as by a time limit


@dataclass(frozen=True)
class StateMachine:
    """States numbered from 0. An action that was never tried in a state has no transition."""

    states: int
    initial: int  # where most episodes start, or else where the run did
    transitions: tuple[Transition, ...]
    bits_saved: float  # how much shorter than the tree it describes the steps that both were given
    starts: tuple[tuple[Label | Mark, int, float], ...] = ((NOTHING, 0, 1.0),)  # first response, state, probability
    of_contexts: bool = False  # whether its states are the tree's contexts, which are then the shorter description
    actions: tuple[Label, ...] = ()
    masks: dict[int, tuple[Label, ...]] = field(default_factory=dict, hash=False)  # of the states that forbid any

    def allowed(self, state: int) -> tuple[Label, ...]:
        """The actions that may be taken in a state. The final state has none."""
        if state not in range(self.states):
            raise InputError(f"There is no state {quoted(state)}. They are numbered from 0 to {self.states - 1:,}.")
        return self.masks.get(state, self.actions)

    @cached_property
    def deterministic(self) -> bool:
        """Whether each state has given each action one answer, with one successor."""
        firsts = {first for first, _, _ in self.starts}
        return len(firsts) == len(self.starts) and all(each.probability == 1 for each in self.transitions)

    @cached_property
    def steps(self) -> int:
        """The steps that the counts cover: all of the run, unless events were dropped at the memory bound."""
        return sum(each.count for each in self.transitions)
