"""The report for a browser: one page that needs no network.

The summary and the figures are drawn here. The long lists travel as JSON, and page.js draws the rows in sight.
"""

from __future__ import annotations

import base64
import hashlib
import json
import math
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
RARE_ANSWERS = 10
FACTS = 12  # of each of starts, ends and masks
NOTEBOOK_CONTEXTS = 2_000  # a notebook stores its outputs, so they must stay small


def page_report(model: Model, title: str = "", most_contexts: int | None = None) -> str:
    view = View(model)
    script = _asset("page.js")
    contexts = _context_rows(view, most_contexts)
    # A notebook has no room for a machine of more states than it has for contexts.
    states = view.states if most_contexts is None or len(view.states) <= most_contexts else []
    machine = _machine(view, drawn=bool(states))
    data = {
        "hasActions": view.has_actions,
        "contexts": contexts,
        "states": [_state_row(view, state) for state in states],
        "initial": view.machine.initial,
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
        findings="".join(f"<p>{escape(line)}</p>" for line in view.findings),
        direction=view.trend.direction,
        verdict=view.verdict(),
        curve=curve_figure(view),
        least_known_hint=(
            "Where one more try would tell most." if view.machine.of_contexts else "The transitions tried least."
        ),
        least_known=_least_known(view),
        rare_answers=_rare_answers(view),
        machine_first="" if view.machine.of_contexts else machine,
        machine_last=machine if view.machine.of_contexts else "",
        covering=view.context_limits(),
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
        (f"{view.machine.states:,}", "state" if view.machine.states == 1 else "states"),
    ]
    return "".join(f"<div><b>{figure}</b>{meaning}</div>" for figure, meaning in tiles)


def _least_known(view: View) -> str:
    rows = []
    for gap in view.least_known(LEAST_KNOWN):
        where = "".join(f'<bdi class="event">{escape(event)}</bdi>' for event in gap.where) or f"<i>{gap.otherwise}</i>"
        action = f'<td><bdi class="action">{escape(gap.action)}</bdi></td>' if view.has_actions else ""
        rows.append(f'<tr><td>{where}</td>{action}<td class="number">{gap.tries:,}</td></tr>')
    head = f"<th>{'After' if view.machine.of_contexts else 'In'}</th>{'<th>Do</th>' * view.has_actions}"
    return f'<table><tr>{head}<th class="number">Seen</th></tr>{"".join(rows)}</table>'


def _rare_answers(view: View) -> str:
    rare, rows = view.rare_answers(), []
    for rarity in rare[:RARE_ANSWERS]:
        labels = [rarity.where, *[rarity.action] * view.has_actions, rarity.response]
        cells = "".join(f"<td><bdi>{escape(label)}</bdi></td>" for label in labels)
        rows.append(f'<tr>{cells}<td class="number">{rarity.count:,} in {rarity.tries:,}</td></tr>')
    head = f'<tr><th>Where</th>{"<th>Do</th>" * view.has_actions}<th>Answer</th><th class="number">Seen</th></tr>'
    cut = f" These are the rarest {RARE_ANSWERS} of {len(rare):,}." * (len(rare) > RARE_ANSWERS)
    section = (
        '<section id="rare"><h2>Rare answers</h2>'
        f'<p class="hint">Each contradicts a usual answer: noise, a fault, or a missing state.{cut}</p>'
        f"<table>{head}{''.join(rows)}</table></section>"
    )
    return section if rare else ""


def _facts(view: View) -> str:
    lines = []
    for title, items in ("Starts", view.starts()), ("Ends", view.ends()), ("Not allowed", view.masks()):
        chips = "".join(f'<bdi class="event">{escape(item)}</bdi>' for item in items[:FACTS])
        more = f" and {len(items) - FACTS:,} more" * (len(items) > FACTS)
        lines += [f'<p class="hint fact">{title}: {chips}{more}</p>'] * bool(items)
    return "".join(lines)


def _machine(view: View, drawn: bool) -> str:
    if not drawn:
        summary = f'<p class="hint">{view.machine_summary()} A saved page draws it.</p>'
        return f'<section id="machine"><h2>State machine</h2>{summary}{_facts(view)}</section>'

    from histree.report.machine_figure import MOST_STATES, machine_figure  # it loads numpy

    cut = (
        f" Only {MOST_STATES} are drawn: those with rare answers, and then the busiest."
        if len(view.states) > MOST_STATES
        else ""
    )
    return Template(_asset("machine.html")).substitute(
        summary=view.machine_summary() + cut, facts=_facts(view), diagram=machine_figure(view)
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
    for action in state.allowed:
        moves = state.answers.get(action, [])
        outcomes = _outcomes(view, [(move.response, move.count, move.probability) for move in moves])
        for row, move in zip(outcomes, moves, strict=True):
            row += [percent(move.ending) if move.ending and not move.done else None, move.target]
        answers.append([view.names[action], outcomes])
    forbidden = [] if state.final else [view.names[action] for action in state.forbidden(view.actions)]
    return [state.name, state.visits, None if state.sign is NOTHING else view.names[state.sign], answers, forbidden]


def _outcomes(view: View, seen: list[tuple[Label, int, float]]) -> list[list[Any]]:
    total = sum(count for _, count, _ in seen)
    return [
        [view.names[response], count, percent(chance), *_thousandths(chance, *interval(count, total))]
        for response, count, chance in seen
    ]


def _thousandths(chance: float, low: float, high: float) -> list[int]:
    """The interval is rounded outward, so that it never shrinks to 0% or 100%."""
    return [round(chance * 1000), math.floor(low * 1000), math.ceil(high * 1000)]
