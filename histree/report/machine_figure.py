"""The state machine as SVG. Points are complex numbers."""

from __future__ import annotations

import cmath
import heapq
import itertools
import math
from collections import defaultdict
from html import escape

from histree.engine.model.state_machine import Transition
from histree.engine.words.labels import NOTHING
from histree.report.labels import shortened
from histree.report.layout import place
from histree.report.states import RARE, State, busiest
from histree.report.view import View

MOST_STATES = 300
MOST_ARROWS = 2_500
MOST_CAPTIONS = 36  # with more arrows than this, only the chosen state's have captions
LONGEST_CAPTION = 24
LETTER = 6.7 + 14j  # the size of one character of a caption
STAGE = 900 + 420j  # what a small machine is stretched to fill
RADIUS = 19
MARGIN = 54 + 54j

Pair = tuple[int, int]
Box = tuple[complex, complex]  # a centre and a size


def machine_figure(view: View) -> str:
    states = busiest(view.states, view.machine.initial)[:MOST_STATES]
    order = {state.number: n for n, state in enumerate(states)}
    arrows: dict[Pair, list[Transition]] = defaultdict(list)
    for move in sorted(view.machine.transitions, key=lambda move: -move.count):
        if move.source in order and move.target in order and len(arrows) < MOST_ARROWS:
            arrows[order[move.source], order[move.target]].append(move)
    drawing = _Drawing(len(states), arrows)
    for start in sorted({0, *(order[state] for _, state, _ in view.machine.starts if state in order)}):
        drawing.add_entry(start)
    for pair, moves in arrows.items():
        drawing.add_arrow(pair, moves[0].source, _caption(view, moves))
    return drawing.svg([_node(view, state, point) for state, point in zip(states, drawing.points, strict=True)])


class _Drawing:
    """Arrows and captions among states numbered from 0, the initial one."""

    def __init__(self, states: int, arrows: dict[Pair, list[Transition]]) -> None:
        self.pairs = set(arrows)
        self.likely = {pair for pair, moves in arrows.items() if any(move.probability >= RARE for move in moves)}
        self.captioned = len(self.likely) <= MOST_CAPTIONS
        self.points = points = _spread(place(states, self.likely), self.likely, 115 if self.captioned else 80)
        self.bearings: list[list[float]] = [[] for _ in points]  # the directions already taken around each state
        for source, target in self.likely:
            if source != target:
                self.bearings[source].append(cmath.phase(points[target] - points[source]))
                self.bearings[target].append(cmath.phase(points[source] - points[target]))
        self.lines: list[str] = []
        self.captions: list[str] = []
        self.boxes: dict[int | None, list[Box]] = defaultdict(list)  # of the captions that are in sight together

    def add_entry(self, start: int) -> None:
        point, side = self.points[start], _free_side(self.bearings[start] or [0.0])
        self.bearings[start].append(cmath.phase(side))
        path = f"M{_xy(point + side * (RADIUS + 28))} L{_xy(point + side * (RADIUS + 2))}"
        self.lines.append(f'<path class="arrow entry" d="{path}"/>')

    def add_arrow(self, pair: Pair, state: int, caption: str) -> None:
        source, target = self.points[pair[0]], self.points[pair[1]]
        size = complex(len(caption) * LETTER.real, LETTER.imag)
        near = heapq.nsmallest(10, self.points, key=lambda point: abs(point - source) + abs(point - target))
        if pair[0] == pair[1]:
            path, spots = _loop(source, _free_side(self.bearings[pair[0]]), size)
        else:
            others = [point for point in near if point not in (source, target)]
            path, spots = _arc(source, target, pair[::-1] in self.pairs, others)
            # A caption that is longer than its arrow would cover the states at its ends.
            spots += [spots[0] + side * rise for rise in (RADIUS, RADIUS + LETTER.imag) for side in (-1j, 1j)]
        quiet = not (self.captioned and pair in self.likely)
        boxes = self.boxes[state if quiet else None]
        obstacles = boxes + [(point, RADIUS * (2 + 2j)) for point in near]
        spot = min(spots, key=lambda spot: sum(_overlap((spot, size), box) for box in obstacles))
        boxes.append((spot, size))
        self.lines.append(f'<path class="arrow{" rare" * (pair not in self.likely)}" data-from="{state}" d="{path}"/>')
        self.captions.append(_text(f'class="caption{" quiet" * quiet}" data-from="{state}"', spot, caption))

    def svg(self, nodes: list[str]) -> str:
        boxes = [*itertools.chain(*self.boxes.values()), *((point, 2 * MARGIN) for point in self.points)]
        corner, size = _bounds([centre + side * size / 1.9 for centre, size in boxes for side in (-1, 1)])
        heads = "".join(
            f'<marker id="{name}" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="9" markerHeight="9" '
            'markerUnits="userSpaceOnUse" orient="auto"><path d="M0,1 L10,5 L0,9z"/></marker>'
            for name in ("head", "chosen-head")
        )
        return (
            f'<svg id="diagram" role="group" aria-label="The state machine" viewBox="{_xy(corner)} {_xy(size)}" '
            f'width="{size.real:.0f}" height="{size.imag:.0f}">'
            f"<defs>{heads}</defs>{''.join(self.lines + nodes + self.captions)}</svg>"
        )


def _spread(points: list[complex], edges: set[Pair], length: float) -> list[complex]:
    """Scaled to the page, and turned square where the edges run mostly along two axes, as a grid's do."""
    turns = [_unit(points[a] - points[b]) ** 4 for a, b in sorted(edges) if a != b]
    lean = sum(turns) / len(turns) if turns else 0j
    points = [point * cmath.rect(length, -cmath.phase(lean) / 4 if abs(lean) > 0.5 else 0) for point in points]
    _, size = _bounds(points)
    across = min(max(STAGE.real / (size.real + 1), 1), 3.6)
    down = min(max(STAGE.imag / (size.imag + 1), 1), across, 2.2)
    return [complex(point.real * across, point.imag * down) for point in points]


def _bounds(points: list[complex]) -> tuple[complex, complex]:
    """The top left corner and the size of the rectangle around the points."""
    corner = complex(min(point.real for point in points), min(point.imag for point in points))
    return corner, complex(max(point.real for point in points), max(point.imag for point in points)) - corner


def _overlap(a: Box, b: Box) -> float:
    apart, reach = a[0] - b[0], (a[1] + b[1]) / 2
    return max(reach.real + 4 - abs(apart.real), 0) * max(reach.imag - abs(apart.imag), 0)


def _free_side(taken: list[float]) -> complex:
    """The middle of the widest gap between directions."""
    angles = sorted(taken) or [math.pi / 2]
    gaps = zip(angles, [*angles[1:], angles[0] + math.tau], strict=True)
    begin, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    return cmath.rect(1, (begin + end) / 2)


def _loop(centre: complex, side: complex, caption: complex) -> tuple[str, list[complex]]:
    """A path, and the spots for a caption of the given size, best first."""
    left, right = side * cmath.rect(1, -0.45), side * cmath.rect(1, 0.45)
    reach = RADIUS + 32
    controls = (centre + left * reach, centre + right * reach, centre + right * (RADIUS + 2))
    spot = centre + side * (reach - 2) + max(-1, min(side.real * 1.5, 1)) * caption.real / 2
    return f"M{_xy(centre + left * RADIUS)} C{' '.join(map(_xy, controls))}", [
        spot,
        spot - LETTER.imag * 1j,
        spot + LETTER.imag * 1j,
    ]


def _arc(source: complex, target: complex, two_way: bool, others: list[complex]) -> tuple[str, list[complex]]:
    """The flattest curve that keeps clear of the other states, and of the arrow that comes back."""
    span = target - source

    def control(bend: float) -> complex:
        return source + span * complex(0.5, -bend * min(1, 170 / abs(span)))

    def at(bend: float, t: float) -> complex:
        return (1 - t) ** 2 * source + 2 * t * (1 - t) * control(bend) + t**2 * target

    def clearance(bend: float) -> float:
        return min([RADIUS + 12, *(abs(at(bend, t / 20) - other) for t in range(1, 20) for other in others)])

    bend = max((0.18, 0.35, 0.55) if two_way else (0, 0.2, -0.2, 0.45, -0.45), key=clearance)
    begin = source + _unit(control(bend) - source) * RADIUS
    end = target + _unit(control(bend) - target) * (RADIUS + 2)
    return f"M{_xy(begin)} Q{_xy(control(bend))} {_xy(end)}", [
        at(bend, t) for t in (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78)
    ]


def _caption(view: View, moves: list[Transition]) -> str:
    """Actions with their responses where that is short, and else the actions alone."""
    events = list(dict.fromkeys(view.event((move.action, move.response)) for move in moves))
    actions = list(dict.fromkeys(view.names[move.action] for move in moves)) if len(view.actions) > 1 else events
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
        f'<g class="state{" final" * state.final}" data-state="{state.number}" tabindex="0" role="button">'
        f'<circle cx="{point.real:.1f}" cy="{point.imag:.1f}" r="{RADIUS}"/>{words}</g>'
    )


def _text(attributes: str, point: complex, text: str) -> str:
    return f'<text {attributes} x="{point.real:.1f}" y="{point.imag:.1f}">{escape(text)}</text>'


def _unit(vector: complex) -> complex:
    return cmath.rect(1, cmath.phase(vector))


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
