"""The MDL tree, as plain data in the user's labels."""

# Not compiled: dataclasses gain nothing from it.

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass

from histree.engine.code_length import expected_information
from histree.engine.evidence.events import NO_RESPONSE, START
from histree.engine.model.forecaster import Rule
from histree.engine.model.knowledge import Knowledge
from histree.engine.words.labels import ANY, NOTHING, RESET, Label, Mark

Event = tuple["Label | Mark", "Label | Mark"]


@dataclass(frozen=True, slots=True)
class Context:
    """One rule of the MDL tree. Of the rules that match a history, the longest applies."""

    past: tuple[Event, ...]  # oldest first; an action may be ANY, and an episode starts with (RESET, response)
    action: Label
    counts: dict[Label, int]  # of the steps that no longer rule took over, most frequent first; may be empty
    probabilities: dict[Label, float]  # of the responses in `counts`; the rest of 1 is for all others
    bits_saved: float  # on those steps, against a model that ignores the past and the action
    information: float  # bits expected from one more try: high where little is known
    parent: int | None  # the index of the next shorter rule; None where `past` is empty


def ranked_contexts(knowledge: Knowledge) -> tuple[Context, ...]:
    """With the most bits saved first."""
    rules = knowledge.snapshot.shown().rules
    overall: Counter[int] = Counter()
    for rule in rules:
        overall.update(rule.counts)
    total = overall.total()
    saved = [
        math.fsum(
            rule.counts[response] * math.log2(probability * total / overall[response])
            for response, probability in knowledge.snapshot.blend.contexts.probabilities(rule).items()
        )
        for rule in rules
    ]
    order = sorted(range(len(rules)), key=lambda index: -saved[index])
    places = {index: place for place, index in enumerate(order)}
    return tuple(_context(knowledge, rules[index], saved[index], places.get(rules[index].parent)) for index in order)


def response_label(knowledge: Knowledge, number: int) -> Label | Mark:
    responses: list[Label] = knowledge.responses.labels
    return NOTHING if number in (NO_RESPONSE, START) else responses[number]


def _context(knowledge: Knowledge, rule: Rule, bits_saved: float, parent: int | None) -> Context:
    labels = knowledge.responses.labels
    responses = sorted(rule.counts, key=lambda response: (-rule.counts[response], response))
    probabilities = knowledge.snapshot.blend.contexts.probabilities(rule)
    outcomes = float(len(knowledge.outcomes) + 1)
    return Context(
        past=tuple((_past_action(knowledge, action), response_label(knowledge, seen)) for action, seen in rule.past),
        action=knowledge.actions.labels[rule.action],
        counts={labels[response]: rule.counts[response] for response in responses},
        probabilities={labels[response]: probabilities[response] for response in responses},
        bits_saved=bits_saved,
        information=expected_information(float(sum(rule.counts.values())), float(len(responses)), 0.5, outcomes),
        parent=parent,
    )


def _past_action(knowledge: Knowledge, number: int) -> Label | Mark:
    actions: list[Label] = knowledge.actions.labels
    if number == START:
        return RESET
    if number < 0:
        return actions[0] if len(actions) == 1 else ANY
    return actions[number]
