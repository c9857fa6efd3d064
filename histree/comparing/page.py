"""The learning curves of a comparison, as SVG in one page."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable
from itertools import groupby

from histree.comparing.series import Series
from histree.comparing.truth import Probes
from histree.report.labels import printable, shortened

WIDTH, HEIGHT = 460, 310
LEFT, RIGHT, TOP, BOTTOM = 56, 440, 34, 266
# Told apart without colour vision too, by the Okabe-Ito palette and by dashes.
PENS = [("#0072b2", "none"), ("#d55e00", "7 3"), ("#009e73", "2 3"), ("#cc79a7", "9 3 2 3")]
STYLE = """<style>
.histree-comparison { font: 14px system-ui, sans-serif; }
.histree-comparison table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.histree-comparison :is(th, td) { padding: 3px 10px; border-bottom: 1px solid #8884; text-align: left; }
.histree-comparison :is(th, td):nth-child(n+4) { text-align: right; }
.histree-comparison figure { display: inline-block; margin: 16px 16px 0 0; max-width: min(100%, 460px); }
.histree-comparison figcaption { font-weight: 600; overflow-wrap: anywhere; }
.histree-comparison svg { max-width: 100%; height: auto; font-size: 12px; fill: currentColor; }
</style>"""


def page(body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        '<meta name="viewport" content="width=device-width"><title>histree compare</title>\n'
        f'<body style="margin: 24px">{body}</body></html>\n'
    )


def figures(cells: list[list[str]], caption: str, curves: list[Series], target: float) -> str:
    heading, *lines = cells
    rows = [_row("th", heading), *(_row("td", line) for line in lines)]
    charts = [
        f"<figure><figcaption>{_escaped(world)}</figcaption>{_chart(list(series), target)}</figure>"
        for world, series in groupby(curves, lambda each: each.world)
    ]
    caption = f"<p>{_escaped(caption)} Each band is the 95% confidence interval of its mean.</p>"
    return "\n".join(
        ['<div class="histree-comparison">', STYLE, "<table>", *rows, "</table>", caption, *charts, "</div>"]
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_escaped(cell)}</{tag}>" for cell in cells) + "</tr>"


def _chart(series: list[Series], target: float) -> str:
    """Bits against the logarithm of the steps."""
    steps, measure, curves = series[0].steps, series[0].measure, [each.curve() for each in series]
    highest = max(point.high or point.mean for curve in curves for point in curve) or 1.0
    power = 10.0 ** math.floor(math.log10(highest / 5))
    tick = next(unit * power for unit in (1, 2, 5, 10) if 6 * unit * power >= highest)
    ticks = math.ceil(highest / tick)

    def x(at: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(at / steps[0]) / (math.log(steps[-1] / steps[0]) or 1)

    def y(bits: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * bits / (ticks * tick)

    def points(along: Iterable[int], values: Iterable[float | None]) -> str:
        return " ".join(f"{x(at):.1f},{y(bits or 0):.1f}" for at, bits in zip(along, values, strict=True))

    parts = [_text((LEFT + RIGHT) / 2, HEIGHT - 8, "steps")]
    parts.append(f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 12, f"{measure}, bits")}</g>')
    for bits in (n * tick for n in range(ticks + 1)):
        parts += [
            f'<path d="M{LEFT} {y(bits):.1f}H{RIGHT}" stroke="#8884"/>',
            _text(LEFT - 6, y(bits) + 4, f"{bits:g}", "end"),
        ]
    for at in [10**n for n in range(19) if steps[0] <= 10**n <= steps[-1]] or steps:
        parts += [f'<path d="M{x(at):.1f} {TOP}V{BOTTOM}" stroke="#8884"/>', _text(x(at), BOTTOM + 16, f"{at:,}")]
    if measure == Probes.measure and target < highest:
        parts.append(f'<path d="M{LEFT} {y(target):.1f}H{RIGHT}" stroke="#888" stroke-dasharray="1 3"/>')
        parts.append(_text(LEFT + 4, y(target) - 4, "learned", "start"))
    for n, (each, curve) in enumerate(zip(series, curves, strict=True)):
        row, column = divmod(n, len(PENS))
        colour, dashes = PENS[column][0], PENS[(column + row) % len(PENS)][1]
        means, lows, highs = zip(*curve, strict=True)
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        if len(each.scores) > 1:
            band = points(steps + steps[::-1], lows + highs[::-1])
            parts.append(f'<polygon points="{band}" fill="{colour}" opacity="0.2"/>')
        parts.append(f'<polyline points="{points(steps, means)}" {pen}/>')
        key, line, name = 14 + 112 * column, 16 - 16 * row, shortened(printable(each.policy), 14)
        parts += [f'<path d="M{key} {line}h20" {pen}/>', _text(key + 24, line + 4, name, "start")]
    frame = (
        f'viewBox="0 {-16 * row} {WIDTH} {HEIGHT + 16 * row}" width="{WIDTH}" role="img" aria-label="Learning curves"'
    )
    return f"<svg {frame}>{''.join(parts)}</svg>"


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return html.escape(printable(text))
