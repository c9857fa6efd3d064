"""What the text and the page both say of a model, in words."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

from histree.engine.model.contexts import Context, Event
from histree.engine.model.model import Model
from histree.engine.words.labels import ANY, NOTHING, RESET
from histree.report.labels import label_names
from histree.report.numbers import counted, whole_bits
from histree.report.states import gather_states, state_name
from histree.report.trend import outcomes, trend

VERDICTS = {
    "improving": "Still improving",
    "learning": "Still learning",
    "level": "No longer improving",
    "unsettled": "Not settled",
    "worsening": "More surprised lately",
    "unknown": "Too few steps to tell whether it is still improving",
}


@dataclass(frozen=True)
class Gap:
    """A situation about which little is known."""

    where: list[str]  # a state, or a context's events
    otherwise: str  # what to say where there are no events
    action: str
    tries: int


class View:
    def __init__(self, model: Model, longest_label: int | None = None) -> None:
        self.model = model
        self.actions = model.actions
        self.contexts = model.contexts()
        self.forks = {id(self.contexts[c.parent]) for c in self.contexts if c.parent is not None}
        self.machine = model.machine()
        self.states = gather_states(self.machine) if self.machine else []
        self.trend = trend(model.curve, outcomes(model))
        self.names = label_names(self._labels_shown(), longest_label)
        self.has_actions = model.actions != (None,)
        self.blind_bits = math.log2(max(len(model.responses), 1))

    def _labels_shown(self) -> Iterator[object]:
        """Not every response: a model may declare a million, and have met a few."""
        yield from self.actions
        yield from self.model.starts
        for context in self.contexts:
            yield from context.counts
            yield from (response for _, response in context.past)
        if self.machine:
            yield from (move.response for move in self.machine.transitions)

    def event(self, event: Event) -> str:
        action, response = event
        if response is NOTHING:
            return self.names[RESET]
        if action is ANY or (action is not RESET and len(self.actions) == 1):
            return self.names[response]
        return f"{self.names[action]}/{self.names[response]}"

    def past(self, context: Context) -> list[str]:
        return [self.event(event) for event in context.past]

    def empty_past(self, context: Context) -> str:
        return "anything else" if id(context) in self.forks else "anything"

    def size(self) -> str:
        model = self.model
        resets = f" in {counted(model.resets, 'episode')}" if model.resets > 1 else ""
        actions = f"{counted(len(model.actions), 'action')} and " if self.has_actions else ""
        return f"{counted(model.steps, 'step')}{resets}, with {actions}{counted(len(model.responses), 'response')}."

    def accuracy(self) -> str:
        return (
            f"Surprise: {self.trend.recent.rate:.3f} bits a step lately, {self.model.bits_per_step:.3f} over the run, "
            f"{self.blind_bits:.3f} for a blind guess."
        )

    def verdict(self) -> str:
        recent, earlier = self.trend.recent, self.trend.earlier
        verdict = VERDICTS[self.trend.direction]
        if earlier is None:
            return f"{verdict}."
        if self.trend.direction == "learning":
            return f"{verdict}: {self.model.steps:,} steps are few for the {outcomes(self.model):,} outcomes found."
        return f"{verdict}: {recent.rate:.3f} in the last {recent.steps:,} steps, {earlier.rate:.3f} before them."

    def machine_summary(self) -> str:
        assert self.machine
        return (
            f"{counted(self.machine.states, 'state')}, starting in {state_name(self.machine.initial)}; "
            f"{whole_bits(self.machine.bits_saved)} bits shorter than the context tree."
        )

    def least_known(self, most: int) -> list[Gap]:
        """The machine's least tried transitions, or else the contexts where one more try would tell most."""
        if self.machine:
            actions = self.actions
            tries = (
                (sum(answer.count for answer in state.answers.get(action, ())), state.number, index)
                for state in self.states
                for index, action in enumerate(actions)
            )
            return [
                Gap([state_name(number)], "", self.names[actions[index]], count)
                for count, number, index in heapq.nsmallest(most, tries)
            ]
        # A context with no counts and some children is only a fork in the tree: longer ones answer for it.
        open_ended = (context for context in self.contexts if context.counts or id(context) not in self.forks)
        return [
            Gap(self.past(context), self.empty_past(context), self.names[context.action], sum(context.counts.values()))
            for context in heapq.nlargest(most, open_ended, key=lambda context: context.information)
        ]
