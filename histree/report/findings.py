"""What a model has found about the fields of its responses: which are noise, and what the others depend on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from histree.engine.model.causes import Cause, Parent
from histree.engine.model.model import Model
from histree.engine.words.noise import NOISE_TEXT, Noise
from histree.report.labels import label_json
from histree.report.numbers import counted, percent


def findings(model: Model) -> list[str]:
    """Sentences with no label in them, the noise first and then the farthest cause."""
    causes = sorted((cause for cause in model.causes() if cause.parents and cause.steps), key=_reach, reverse=True)
    lines = [f"Cause: {_cause(cause)}" for cause in causes]
    if lines and model.causes_left_out:
        lines[0] += " Predictions use the causes. The machine lacks them: it would need too many states."
    return ([_noise(model.noise)] if model.noise else []) + lines


def findings_data(model: Model) -> dict[str, Any]:
    noise = model.noise
    return {
        "noise": {
            "fields": label_json(noise.fields),
            "values": [{"values": label_json(values), "count": count} for values, count in noise.counts.items()],
        },
        "causes": [_cause_data(cause) for cause in model.causes()],
        "causes_left_out": model.causes_left_out,
    }


def _cause_data(cause: Cause) -> dict[str, Any]:
    return {
        "field": list(cause.field),
        "parents": [{"field": label_json(parent.field), "lag": parent.lag} for parent in cause.parents],
        "counts": [
            {"given": label_json(given), "value": label_json(value), "count": count}
            for given, row in cause.counts.items()
            for value, count in row.items()
        ],
    }


def _reach(cause: Cause) -> int:
    return max(parent.lag for parent in cause.parents)


def _noise(noise: Noise) -> str:
    steps = sum(noise.counts.values())
    bits = sum(count * math.log2(steps / count) for count in noise.counts.values()) / max(steps, 1)
    verb = "shows" if len(noise.fields) == 1 else "show"
    size = f"{counted(len(noise.counts), 'value')}, {bits:.2f} bits a step"
    fields = _listed([*map(_field, noise.fields)])
    return f"Noise, written {NOISE_TEXT}: {fields} {verb} no link to anything else ({size})."


def _cause(cause: Cause) -> str:
    parents = _listed([_parent(parent) for parent in sorted(cause.parents, key=lambda parent: parent.lag)])
    hits, steps = cause.hits, cause.steps
    if cause.is_copy:
        share = "all" if hits == steps else f"{hits:,} of"
        return f"{_field(cause.field)} is {parents}, in {share} {counted(steps, 'step')}."
    if hits == steps:
        return f"{_field(cause.field)} is decided by {parents}, in all {counted(steps, 'step')}."
    usual = f"its usual value came in {percent(hits / steps)} of {counted(steps, 'step')}"
    return f"{_field(cause.field)} depends on {parents}; {usual}."


def _parent(parent: Parent) -> str:
    source = "the action" if parent.field is None else _field(parent.field)
    return f"{source} {counted(parent.lag, 'step')} before" if parent.lag else source


def _field(path: Sequence[int]) -> str:
    return "response" + "".join(f"[{index}]" for index in path) if path else "the response"


def _listed(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
