"""A machine as numpy arrays."""

# Not compiled: numpy does the work.

from __future__ import annotations

from typing import Any, Final

from histree.engine.errors import InputError
from histree.engine.questions.atlas import Atlas

MAX_DENSE: Final = 1 << 28  # numbers in one table


def arrays_of(atlas: Atlas, dense: bool) -> dict[str, Any]:
    import numpy  # not at the top: importing the engine stays quick

    states, moves = atlas.states, atlas.transitions
    actions = {label: number for number, label in enumerate(atlas.actions)}
    responses = {label: number for number, label in enumerate(atlas.responses)}
    if dense and states * len(actions) * max(states, len(responses)) > MAX_DENSE:
        raise InputError(f"A table for {states:,} states would be too large. Use the edges of to_arrays(dense=False).")
    arrays = {
        "source": numpy.array([move.source for move in moves], int),
        "action": numpy.array([actions[move.action] for move in moves], int),
        "response": numpy.array([responses[move.response] for move in moves], int),
        "target": numpy.array([move.target for move in moves], int),
        "probability": numpy.array([move.probability for move in moves], float),
        "count": numpy.array([move.count for move in moves], int),
        "done": numpy.array([move.done for move in moves], bool),
        "start": numpy.bincount([start[1] for start in atlas.starts], [start[2] for start in atlas.starts], states),
        "allowed": numpy.ones((states, len(actions)), bool),
        "tried": numpy.zeros((states, len(actions)), bool),
    }
    for state, mask in atlas.masks.items():
        arrays["allowed"][state] = False
        arrays["allowed"][state, [actions[action] for action in mask]] = True
    cell = arrays["source"], arrays["action"]
    arrays["tried"][cell] = True
    for name, column, size in (("transition", "target", states), ("emission", "response", len(responses))) * dense:
        arrays[name] = numpy.zeros((states, len(actions), size))
        numpy.add.at(arrays[name], (*cell, arrays[column]), arrays["probability"])
    return arrays
