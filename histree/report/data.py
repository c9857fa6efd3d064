"""The report for programs: one object of plain JSON data."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from histree.engine.model.contexts import Context
from histree.engine.model.model import Model
from histree.engine.model.state_machine import StateMachine
from histree.report.coverage import coverage
from histree.report.findings import findings_data
from histree.report.labels import label_json
from histree.report.numbers import interval
from histree.report.states import gather_states
from histree.report.trend import outcomes, trend


def data_report(model: Model) -> dict[str, Any]:
    contexts, machine = model.contexts(), model.machine()
    lately = trend(model.curve, outcomes(machine, contexts))
    return {
        "steps": model.steps,
        "bits_per_step": model.bits_per_step,
        "contexts": len(contexts),
        "states": machine.states,
        "resets": model.resets,
        "recent_bits_per_step": lately.recent.rate,
        "recent_steps": lately.recent.steps,
        "trend": lately.direction,
        "coverage": asdict(coverage(gather_states(machine))),
        "complete_up_to": model.complete_up_to,
        "contradicted": model.contradicted,
        "nondeterminism": label_json(model.nondeterminism),
        "options": asdict(model.options),
        "actions": label_json(model.actions),
        "responses": label_json(model.responses),
        "open_responses": model.open_responses,
        "starts": [{"response": label_json(first), "count": count} for first, count in model.starts.items()],
        "curve": [[steps, bits] for steps, bits in model.curve],
        "context_steps": model.context_steps,
        "contexts_left_out": model.contexts_left_out,
        **findings_data(model),
        "tree": [_context(context) for context in contexts],
        "machine": _machine(machine),
    }


def _context(context: Context) -> dict[str, Any]:
    total = sum(context.counts.values())
    return {
        "past": label_json(context.past),
        "action": label_json(context.action),
        "count": total,
        "responses": [
            {
                "response": label_json(response),
                "count": count,
                "probability": context.probabilities[response],
                "interval": list(interval(count, total)),
            }
            for response, count in context.counts.items()
        ],
        "bits_saved": context.bits_saved,
        "information": context.information,
        "parent": context.parent,
    }


def _machine(machine: StateMachine) -> dict[str, Any]:
    return {
        "states": machine.states,
        "initial": machine.initial,
        "bits_saved": machine.bits_saved,
        "of_contexts": machine.of_contexts,
        "deterministic": machine.deterministic,
        "latent": machine.latent,
        "steps": machine.steps,
        "starts": [
            {"response": label_json(first), "state": state, "probability": probability}
            for first, state, probability in machine.starts
        ],
        "allowed": [label_json(machine.allowed(state)) for state in range(machine.states)],
        "transitions": [
            {
                "source": transition.source,
                "action": label_json(transition.action),
                "response": label_json(transition.response),
                "target": transition.target,
                "count": transition.count,
                "probability": transition.probability,
                "done": transition.done,
                "ending": transition.ending,
            }
            for transition in machine.transitions
        ],
    }
