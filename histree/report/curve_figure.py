"""The learning curve as SVG: surprise against steps, on a logarithmic axis of steps."""

from __future__ import annotations

import math

from histree.report.trend import stretches
from histree.report.view import View

WIDTH, HEIGHT = 560, 240
LEFT, RIGHT, TOP, BOTTOM = 40, 544, 14, 204


def curve_figure(view: View) -> str:
    steps = view.model.steps
    pieces = stretches(view.model.curve, shortest=max(1, min(10, steps // 20), math.isqrt(steps) // 8))
    if len(pieces) < 2:
        return '<p class="hint">There are too few steps for a curve.</p>'
    first = pieces[0].end
    highest = max(view.blind_bits, *(piece.rate for piece in pieces), 0.01)
    tick = _round_up(highest / 5)
    ticks = math.ceil(highest / tick)

    def x(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(step / first) / math.log(steps / first), 1)

    def y(bits: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * bits / (tick * ticks), 1)

    parts = []
    for bits in (n * tick for n in range(ticks + 1)):
        parts.append(f'<path class="grid" d="M{LEFT},{y(bits)} H{RIGHT}"/>')
        parts.append(f'<text class="left" x="{LEFT - 7}" y="{y(bits)}">{bits:g}</text>')
    multiples = (1,) if steps > first * 300 else (1, 2, 5)
    for step in (m * 10**power for power in range(len(str(steps))) for m in multiples):
        if first <= step <= steps:
            parts.append(f'<path class="grid" d="M{x(step)},{BOTTOM} v5"/>')
            parts.append(f'<text x="{x(step)}" y="{BOTTOM + 15}">{_short(step)}</text>')
    line = " ".join(f"{x(piece.end)},{y(piece.rate)}" for piece in pieces)
    parts += [
        f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 6}">steps</text>',
        f'<polygon class="area" points="{LEFT},{BOTTOM} {line} {RIGHT},{BOTTOM}"/>',
        f'<path class="blind" d="M{LEFT},{y(view.blind_bits)} H{RIGHT}"/>',
        f'<polyline class="line" points="{line}"/>',
        f'<text class="left" x="{RIGHT}" y="{y(view.blind_bits) - 8}">a blind guess</text>',
    ]
    parts += [
        f'<circle cx="{x(piece.end)}" cy="{y(piece.rate)}" r="4">'
        f"<title>Steps {piece.begin + 1:,} to {piece.end:,}: {piece.rate:.3f} bits a step</title></circle>"
        for piece in pieces
    ]
    frame = f'id="curve" role="img" aria-label="Surprise against steps" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f"<svg {frame}>{''.join(parts)}</svg>"


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= value)


def _short(number: int) -> str:
    thousands = min((len(str(number)) - 1) // 3, 3)
    return f"{number // 1000**thousands}{('', 'k', 'M', 'G')[thousands]}"
