"""The state machine as SVG. Points are complex numbers."""

from __future__ import annotations

import cmath
import math
from collections import defaultdict
from html import escape

from histree.engine.labels import NOTHING
from histree.engine.summary import Transition
from histree.report.labels import shortened
from histree.report.layout import place
from histree.report.states import State, busiest
from histree.report.view import View

MOST_STATES = 300
MOST_CAPTIONS = 36  # with more arrows than this, only the chosen state's have captions
LONGEST_CAPTION = 20
RARE = 0.05  # an arrow this unlikely is faint, and does not shape the layout
RADIUS = 19
MARGIN = 80 + 62j


def machine_figure(view: View) -> str:
    assert view.machine
    states = busiest(view.states, view.machine.initial)[:MOST_STATES]
    order = {state.number: n for n, state in enumerate(states)}
    arrows: dict[tuple[int, int], list[Transition]] = defaultdict(list)
    for move in sorted(view.machine.transitions, key=lambda move: -move.count):
        if move.source in order and move.target in order:
            arrows[order[move.source], order[move.target]].append(move)
    likely = {pair for pair, moves in arrows.items() if any(move.probability >= RARE for move in moves)}
    captioned = len(likely) <= MOST_CAPTIONS
    points = _spread(place(len(states), likely), likely, 190 if len(states) <= 6 else 135 if captioned else 85)

    bearings: list[list[float]] = [[] for _ in states]  # the directions already taken around each state
    for source, target in likely:
        if source != target:
            bearings[source].append(cmath.phase(points[target] - points[source]))
            bearings[target].append(cmath.phase(points[source] - points[target]))
    entry = _free_side(bearings[0] or [0.0])
    bearings[0].append(cmath.phase(entry))
    start = f"M{_xy(points[0] + entry * (RADIUS + 28))} L{_xy(points[0] + entry * (RADIUS + 2))}"

    lines, captions = [f'<path class="arrow entry" d="{start}"/>'], []
    for (source, target), moves in arrows.items():
        if source == target:
            path, middle = _loop(points[source], _free_side(bearings[source]))
        else:
            others = [point for n, point in enumerate(points) if n not in (source, target)] if captioned else []
            path, middle = _arc(points[source], points[target], (target, source) in arrows, others)
        faint = "" if (source, target) in likely else " rare"
        quiet = "" if captioned and not faint else " quiet"
        owner = f'data-from="{states[source].number}"'
        lines.append(f'<path class="arrow{faint}" {owner} d="{path}"/>')
        captions.append(_text(f'class="caption{quiet}" {owner}', middle, _caption(view, moves)))

    corner = complex(min(p.real for p in points), min(p.imag for p in points)) - MARGIN
    size = complex(max(p.real for p in points), max(p.imag for p in points)) + MARGIN - corner
    nodes = [_node(view, state, point) for state, point in zip(states, points, strict=True)]
    heads = "".join(
        f'<marker id="{name}" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="9" markerHeight="9" '
        'markerUnits="userSpaceOnUse" orient="auto"><path d="M0,1 L10,5 L0,9z"/></marker>'
        for name in ("head", "chosen-head")
    )
    return (
        f'<svg id="diagram" role="group" aria-label="The state machine" viewBox="{_xy(corner)} {_xy(size)}" '
        f'width="{size.real:.0f}" height="{size.imag:.0f}">'
        f"<defs>{heads}</defs>{''.join(lines + nodes + captions)}</svg>"
    )


def _spread(points: list[complex], edges: set[tuple[int, int]], length: float) -> list[complex]:
    """Scaled to the page, and turned square where the edges run mostly along two axes, as a grid's do."""
    turns = [_unit(points[a] - points[b]) ** 4 for a, b in sorted(edges) if a != b]
    lean = sum(turns) / len(turns) if turns else 0j
    return [point * cmath.rect(length, -cmath.phase(lean) / 4 if abs(lean) > 0.5 else 0) for point in points]


def _free_side(taken: list[float]) -> complex:
    """The middle of the widest gap between directions."""
    angles = sorted(taken) or [math.pi / 2]
    gaps = zip(angles, [*angles[1:], angles[0] + math.tau], strict=True)
    begin, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    return cmath.rect(1, (begin + end) / 2)


def _loop(centre: complex, side: complex) -> tuple[str, complex]:
    left, right = side * cmath.rect(1, -0.45), side * cmath.rect(1, 0.45)
    reach = RADIUS + 32
    controls = (centre + left * reach, centre + right * reach, centre + right * (RADIUS + 2))
    middle = centre + side * (reach - 2) + side.real * 22
    return f"M{_xy(centre + left * RADIUS)} C{' '.join(map(_xy, controls))}", middle


def _arc(source: complex, target: complex, two_way: bool, others: list[complex]) -> tuple[str, complex]:
    """The flattest curve that keeps clear of the other states, and of the arrow that comes back."""
    span = target - source

    def control(bend: float) -> complex:
        return source + span * complex(0.5, -bend)

    def at(bend: float, t: float) -> complex:
        return (1 - t) ** 2 * source + 2 * t * (1 - t) * control(bend) + t**2 * target

    def clearance(bend: float) -> float:
        return min([RADIUS + 12, *(abs(at(bend, t / 20) - other) for t in range(1, 20) for other in others)])

    bend = max((0.16, 0.28, 0.4) if two_way else (0, 0.16, -0.16, 0.3, -0.3), key=clearance)
    begin = source + _unit(control(bend) - source) * RADIUS
    end = target + _unit(control(bend) - target) * (RADIUS + 2)
    return f"M{_xy(begin)} Q{_xy(control(bend))} {_xy(end)}", at(bend, 0.38 if two_way else 0.45)


def _caption(view: View, moves: list[Transition]) -> str:
    """Actions with their responses where that is short, and else the actions alone."""
    events = list(dict.fromkeys(view.event((move.action, move.response)) for move in moves))
    actions = list(dict.fromkeys(view.names[move.action] for move in moves)) if len(view.model.actions) > 1 else events
    for words in (events, actions):
        if len(text := ", ".join(words)) <= LONGEST_CAPTION:
            return text
    return shortened(actions[0], LONGEST_CAPTION) + (f" +{len(actions) - 1}" if len(actions) > 1 else "")


def _node(view: View, state: State, point: complex) -> str:
    sign = "" if state.sign is NOTHING else view.names[state.sign]
    if 0 < len(sign) <= 6:
        words = _text("", point - 5j, state.name) + _text('class="sign"', point + 7j, sign)
    else:
        words = _text("", point, state.name)
    return (
        f'<g class="state" data-state="{state.number}" tabindex="0" role="button">'
        f'<circle cx="{point.real:.1f}" cy="{point.imag:.1f}" r="{RADIUS}"/>{words}</g>'
    )


def _text(attributes: str, point: complex, text: str) -> str:
    return f'<text {attributes} x="{point.real:.1f}" y="{point.imag:.1f}">{escape(text)}</text>'


def _unit(vector: complex) -> complex:
    return cmath.rect(1, cmath.phase(vector))


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
