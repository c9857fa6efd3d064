"""The model that a learner returns."""

# Not compiled: users extend and inspect this class.

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from histree.engine.code_length import expected_information
from histree.engine.evidence.events import NO_RESPONSE, START
from histree.engine.learners.parts import Diagram, Rule
from histree.engine.model.cursor import Cursor, Knowledge
from histree.engine.model.summary import Context, StateMachine, Transition
from histree.engine.options import Options
from histree.engine.words.labels import ANY, NOTHING, RESET, Label, Mark


class Model:
    """What was known at one moment. It never changes."""

    __slots__ = ("_contexts", "_knowledge")

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._contexts: tuple[Context, ...] | None = None

    @property
    def actions(self) -> tuple[Label, ...]:
        return tuple(self._knowledge.actions.labels)

    @property
    def responses(self) -> tuple[Label, ...]:
        return tuple(self._knowledge.responses.labels)

    @property
    def open_responses(self) -> bool:
        return self._knowledge.responses.is_open

    @property
    def options(self) -> Options:
        return self._knowledge.options

    @property
    def note(self) -> str:
        return self._knowledge.note

    @property
    def steps(self) -> int:
        return self._knowledge.steps

    @property
    def resets(self) -> int:
        return self._knowledge.resets

    @property
    def bits_per_step(self) -> float:
        """The mean surprise of all steps, each before it was learned from."""
        return self._knowledge.bits / max(self.steps, 1)

    @property
    def curve(self) -> tuple[tuple[int, float], ...]:
        """(steps, total bits so far), at about eight points for each doubling, and now."""
        return tuple(self._knowledge.curve)

    @property
    def starts(self) -> dict[Label | Mark, int]:
        """How often each first response began an episode."""
        return {self._response(number): count for number, count in self._knowledge.starts.items()}

    @property
    def endings(self) -> dict[Label | Mark, int]:
        """How often each response was the last before a new episode."""
        return {self._response(number): count for number, count in self._knowledge.endings.items()}

    def predict(self, history: Iterable[tuple[Any, Any]], action: object) -> dict[Any, float]:
        """The probability of each response to an action, after (action, response) pairs that may begin anywhere."""
        cursor = Cursor(self._knowledge)
        cursor.follow(history)
        return cursor.predict(action)

    def cursor(self) -> Cursor:
        """A position with an unknown past, for walking through a long history."""
        return Cursor(self._knowledge)

    def contexts(self) -> tuple[Context, ...]:
        """The MDL tree, with the most bits saved first."""
        if self._contexts is None:
            self._contexts = self._ranked(self._knowledge.forecaster.rules())
        # Copies, so that a caller who changes the dicts does not change the model.
        return tuple(
            replace(context, counts=dict(context.counts), probabilities=dict(context.probabilities))
            for context in self._contexts
        )

    def machine(self) -> StateMachine | None:
        """The state machine, where it is a shorter description than the tree."""
        knowledge = self._knowledge
        diagram = knowledge.forecaster.diagram(max(knowledge.starts, key=knowledge.starts.__getitem__, default=-1))
        if diagram is None:
            return None
        tries: Counter[tuple[int, int]] = Counter()
        for source, action, _, _, count in diagram.edges:
            tries[source, action] += count
        numbers = _in_order_of_reach(diagram)
        actions, responses = knowledge.actions.labels, knowledge.responses.labels
        transitions = [
            Transition(
                numbers[source],
                actions[action],
                responses[response],
                numbers[target],
                count,
                count / tries[source, action],
            )
            for source, action, response, target, count in sorted(
                diagram.edges, key=lambda edge: (numbers[edge[0]], edge[1], -edge[4])
            )
        ]
        return StateMachine(len(numbers), 0, tuple(transitions), diagram.bits_saved)

    def _ranked(self, rules: list[Rule]) -> tuple[Context, ...]:
        overall: Counter[int] = Counter()
        for rule in rules:
            overall.update(rule.counts)
        total = overall.total()
        saved = [
            math.fsum(
                count * math.log2(rule.probabilities[response] * total / overall[response])
                for response, count in rule.counts.items()
            )
            for rule in rules
        ]
        order = sorted(range(len(rules)), key=lambda index: -saved[index])
        places = {index: place for place, index in enumerate(order)}
        return tuple(self._context(rules[index], saved[index], places.get(rules[index].parent)) for index in order)

    def _context(self, rule: Rule, bits_saved: float, parent: int | None) -> Context:
        labels = self._knowledge.responses.labels
        responses = sorted(rule.counts, key=lambda response: (-rule.counts[response], response))
        outcomes = float(len(self._knowledge.outcomes) + 1)
        return Context(
            past=tuple((self._past_action(action), self._response(response)) for action, response in rule.past),
            action=self._knowledge.actions.labels[rule.action],
            counts={labels[response]: rule.counts[response] for response in responses},
            probabilities={labels[response]: rule.probabilities[response] for response in responses},
            bits_saved=bits_saved,
            information=expected_information(float(sum(rule.counts.values())), float(len(responses)), 0.5, outcomes),
            parent=parent,
        )

    def _past_action(self, number: int) -> Label | Mark:
        actions: list[Label] = self._knowledge.actions.labels
        if number == START:
            return RESET
        if number < 0:
            return actions[0] if len(actions) == 1 else ANY
        return actions[number]

    def _response(self, number: int) -> Label | Mark:
        responses: list[Label] = self._knowledge.responses.labels
        return NOTHING if number in (NO_RESPONSE, START) else responses[number]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<histree.Model: {self.steps:,} steps, {self.bits_per_step:.3f} bits a step>"


def _in_order_of_reach(diagram: Diagram) -> dict[int, int]:
    """New numbers for the states, breadth first from the initial one."""
    targets: dict[int, list[int]] = {}
    for source, _, _, target, _ in diagram.edges:
        targets.setdefault(source, []).append(target)
    numbers: dict[int, int] = {}
    for root in (diagram.initial, *targets):
        queue = [root]
        for state in queue:
            if state not in numbers:
                numbers[state] = len(numbers)
                queue += targets.get(state, [])
    return numbers
