"""What a model says of itself, as plain data in the user's labels."""

# Not compiled: dataclasses gain nothing from it.

from __future__ import annotations

from dataclasses import dataclass

from histree.engine.words.labels import Label, Mark

Event = tuple["Label | Mark", "Label | Mark"]


@dataclass(frozen=True)
class Context:
    """One rule of the MDL tree. Of the rules that match a history, the longest applies."""

    past: tuple[Event, ...]  # oldest first; an action may be ANY, and an episode starts with (RESET, response)
    action: Label
    counts: dict[Label, int]  # of the steps that no longer rule took over, most frequent first; may be empty
    probabilities: dict[Label, float]  # of the responses in `counts`; the rest of 1 is for all others
    bits_saved: float  # on those steps, against a model that ignores the past and the action
    information: float  # bits expected from one more try: high where little is known
    parent: int | None  # the index of the next shorter rule; None where `past` is empty


@dataclass(frozen=True)
class Transition:
    """One answer that a state gave to an action, and the state that followed."""

    source: int
    action: Label
    response: Label
    target: int
    count: int
    probability: float  # among the answers that this state gave to this action; they sum to 1


@dataclass(frozen=True)
class StateMachine:
    """States numbered from 0. An action that was never tried in a state has no transition."""

    states: int
    initial: int  # where most episodes start, or else where the run did
    transitions: tuple[Transition, ...]
    bits_saved: float  # how much shorter than the tree it describes the steps that both were given
