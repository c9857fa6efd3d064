"""Packed events, in the user's labels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, NO_RESPONSE, START, action_of, history_of, response_of
from histree.engine.model.knowledge import Knowledge
from histree.engine.words.labels import NOTHING, RESET, UNSEEN


def labelled(knowledge: Knowledge, events: vec[i64]) -> list[tuple[int, Any, Any]]:
    """A history's number, an action and a response. RESET is a start, and UNSEEN a gap or a label that is new."""
    actions, responses = knowledge.actions.labels, knowledge.responses.labels
    found: list[tuple[int, Any, Any]] = []
    for event in events:
        action, response = action_of(event), response_of(event)
        did: object = (
            RESET if action == START else UNSEEN if action == GAP or action >= len(actions) else actions[action]
        )
        saw: object = (
            NOTHING if response == NO_RESPONSE else UNSEEN if response >= len(responses) else responses[response]
        )
        found.append((history_of(event), did, saw))
    return found


def recalled(knowledge: Knowledge) -> Iterator[list[tuple[int, Any, Any]]]:
    """All the evidence, a stretch at a time."""
    for chunk in knowledge.snapshot.chunks():
        yield labelled(knowledge, chunk.events())
