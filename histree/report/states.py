"""A state machine's transitions, gathered by state."""

from __future__ import annotations

from dataclasses import dataclass, field

from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.labels import NOTHING, Label, Mark

RARE = 0.05  # an answer less likely than this is left out of an overview


@dataclass
class State:
    number: int
    answers: dict[Label, list[Transition]] = field(default_factory=dict)  # by action, most frequent first
    visits: int = 0
    sign: Label | Mark = NOTHING  # the response that every way in gives, if there is one

    @property
    def name(self) -> str:
        return state_name(self.number)


def state_name(number: int) -> str:
    return f"s{number}"


def gather_states(machine: StateMachine) -> list[State]:
    states = [State(number) for number in range(machine.states)]
    ways_in: list[set[Label]] = [set() for _ in states]
    for transition in sorted(machine.transitions, key=lambda transition: -transition.count):
        source = states[transition.source]
        source.answers.setdefault(transition.action, []).append(transition)
        source.visits += transition.count
        ways_in[transition.target].add(transition.response)
    for state, responses in zip(states, ways_in, strict=True):
        if len(responses) == 1:
            [state.sign] = responses
    return states


def busiest(states: list[State], initial: int) -> list[State]:
    """The initial state, then the others by their visits: the order in which to keep them when not all fit."""
    return sorted(states, key=lambda state: (state.number != initial, -state.visits))
