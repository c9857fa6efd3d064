"""The report for a browser: one page that needs no network.

The summary and the figures are drawn here. The long lists travel as JSON, and page.js draws the rows in sight.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from histree.engine.model.contexts import Context
from histree.engine.model.model import Model
from histree.engine.words.labels import NOTHING, Label
from histree.report.curve_figure import curve_figure
from histree.report.labels import printable
from histree.report.numbers import counted, interval, percent
from histree.report.states import State
from histree.report.view import View

LEAST_KNOWN = 7
NOTEBOOK_CONTEXTS = 2_000  # a notebook stores its outputs, so they must stay small


def page_report(model: Model, title: str = "", most_contexts: int | None = None) -> str:
    view = View(model)
    script = _asset("page.js")
    contexts = _context_rows(view, most_contexts)
    data = {
        "hasActions": view.has_actions,
        "contexts": contexts,
        "states": [_state_row(view, state) for state in view.states],
        "initial": view.machine.initial if view.machine else None,
    }
    hidden = len(view.contexts) - len(contexts)
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),  # so that no label ends the element
        title=escape(printable(title)) or "Learned model",
        size=view.size(),
        tiles=_tiles(view),
        direction=view.trend.direction,
        verdict=view.verdict(),
        curve=curve_figure(view),
        least_known_hint=(
            "The transitions that were tried least." if view.machine else "Where one more try would tell most."
        ),
        least_known=_least_known(view),
        machine=_machine(view) if view.machine else "",
        notation=" An event is action/response; a response alone follows any action." * (len(view.actions) > 1),
        left_out=f"This view leaves out {counted(hidden, 'lesser context')}; a saved page has all." if hidden else "",
    )


def notebook_report(model: Model) -> str:
    """The page in a frame of its own, where its style and script cannot touch the notebook."""
    page = escape(page_report(model, most_contexts=NOTEBOOK_CONTEXTS))
    style = "width:100%;height:760px;border:0;resize:vertical"
    return f'<iframe title="Learned model" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _tiles(view: View) -> str:
    model, recent = view.model, view.trend.recent
    tiles = [
        (f"{recent.rate:.3f}", f"bits of surprise a step, in the last {recent.steps:,}"),
        (f"{model.bits_per_step:.3f}", "over the whole run"),
        (f"{view.blind_bits:.3f}", "for a blind guess"),
        (f"{len(view.contexts):,}", "context" if len(view.contexts) == 1 else "contexts"),
    ]
    if view.machine:
        tiles.append((f"{view.machine.states:,}", "state" if view.machine.states == 1 else "states"))
    return "".join(f"<div><b>{figure}</b>{meaning}</div>" for figure, meaning in tiles)


def _least_known(view: View) -> str:
    rows = []
    for gap in view.least_known(LEAST_KNOWN):
        where = "".join(f'<bdi class="event">{escape(event)}</bdi>' for event in gap.where) or f"<i>{gap.otherwise}</i>"
        action = f'<td><bdi class="action">{escape(gap.action)}</bdi></td>' if view.has_actions else ""
        rows.append(f'<tr><td>{where}</td>{action}<td class="number">{gap.tries:,}</td></tr>')
    head = f"<th>{'In' if view.machine else 'After'}</th>{'<th>Do</th>' * view.has_actions}"
    return f'<table><tr>{head}<th class="number">Seen</th></tr>{"".join(rows)}</table>'


def _machine(view: View) -> str:
    from histree.report.machine_figure import MOST_STATES, machine_figure  # it loads numpy

    cut = f" Only the {MOST_STATES} busiest are drawn." if len(view.states) > MOST_STATES else ""
    return Template(_asset("machine.html")).substitute(
        summary=view.machine_summary() + cut, diagram=machine_figure(view)
    )


def _context_rows(view: View, most: int | None) -> list[list[Any]]:
    """The `most` that save most bits, with the shorter contexts that lead to them."""
    kept: set[int] = set()
    for first in range(len(view.contexts))[:most]:
        index: int | None = first
        while index is not None and index not in kept:
            kept.add(index)
            index = view.contexts[index].parent
    places: dict[int | None, int] = {index: place for place, index in enumerate(sorted(kept))}
    return [_context_row(view, view.contexts[n], places.get(view.contexts[n].parent)) for n in sorted(kept)]


def _context_row(view: View, context: Context, parent: int | None) -> list[Any]:
    outcomes = _outcomes(view, [(label, n, context.probabilities[label]) for label, n in context.counts.items()])
    return [view.past(context), view.names[context.action], outcomes, round(context.bits_saved), parent]


def _state_row(view: View, state: State) -> list[Any]:
    answers = []
    for action in view.actions:
        moves = state.answers.get(action, [])
        outcomes = _outcomes(view, [(move.response, move.count, move.probability) for move in moves])
        answers.append([view.names[action], [[*row, move.target] for row, move in zip(outcomes, moves, strict=True)]])
    return [state.visits, None if state.sign is NOTHING else view.names[state.sign], answers]


def _outcomes(view: View, seen: list[tuple[Label, int, float]]) -> list[list[Any]]:
    total = sum(count for _, count, _ in seen)
    return [
        [view.names[response], count, percent(chance), *_thousandths((chance, *interval(count, total)))]
        for response, count, chance in seen
    ]


def _thousandths(shares: Iterable[float]) -> list[int]:
    return [round(share * 1000) for share in shares]
