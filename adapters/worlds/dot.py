"""Automata in DOT, as AALpy and LearnLib write them. The kind of automaton is told from the labels."""

from __future__ import annotations

import html
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from histree.adapters.worlds.dot_graph import Edge, Graph, read_graph
from histree.adapters.worlds.names import NUMBER, label_of
from histree.adapters.worlds.table import ROUNDING, Table, tabulate
from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, Label, Mark, quoted

_WEIGHTED = re.compile(rf"(.*):\s*({NUMBER})\s*", re.DOTALL)
_BREAK = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_ESCAPE = re.compile(r'\\(["\\])|&#(\d{1,7});|&#?\w+;')


def read_dot(path: Path) -> Table:
    """A Mealy or Moore machine, deterministic or not, a DFA, an MDP or a Markov chain."""
    graph = read_graph(path)
    arrows, edges = _entry(graph)
    texts, weights = _weights(graph, edges)
    separator = _separator(graph, edges, texts)
    outputs = {} if separator else _outputs(graph, whole=weights is not None)

    cells: dict[tuple[str, Label], list[tuple[float, str, Label, bool]]] = defaultdict(list)
    first_edge: dict[tuple[str, Label], Edge] = {}
    for edge, text, weight in zip(edges, texts, weights or [1.0] * len(edges), strict=True):
        actions, response = _event(edge, text, separator)
        response, ending = outputs.get(edge.target, response), _share(graph, edge, "ending", 0.0)
        for action in actions:
            cells[edge.source, action].append((weight * (1 - ending), edge.target, response, False))
            cells[edge.source, action].append((weight * ending, edge.target, response, True))
            first_edge.setdefault((edge.source, action), edge)
    for key, ways in cells.items() if weights else ():
        if abs((total := sum(way[0] for way in ways)) - 1) > ROUNDING or min(way[0] for way in ways) < 0:
            problem = f"is for {quoted(key[1])}, whose probabilities in that state sum to {total:g}."
            raise graph.fault(first_edge[key], f"{problem} They must be positive, and sum to 1.")
    sources = {edge.source for edge in edges}
    if stuck := [arrow.target for arrow in arrows if arrow.target not in sources]:
        raise InputError(
            f"{path}: no edge leaves the initial state {quoted(stuck[0])}, so there is nothing to explore."
        )
    return tabulate(
        path.name,
        dict.fromkeys(action for _, action in cells),
        _starts(graph, arrows, outputs),
        lambda state, action: cells.get((state, action), ()),
        resettable=True,
    )


def _entry(graph: Graph) -> tuple[list[Edge], list[Edge]]:
    """The arrows that point from nowhere to an initial state, and the other edges."""

    def is_arrow(edge: Edge) -> bool:
        hidden = graph.nodes[edge.source].shape in ("none", "point", "plaintext")
        return edge.source.startswith("__start") or (hidden and not edge.label)

    arrows = [edge for edge in graph.edges if is_arrow(edge)]
    initial = {arrow.target for arrow in arrows}
    if not initial and graph.text.startswith("digraph histree "):
        raise InputError(f"{graph.path} draws a context tree, not a state machine. Explore the saved model instead.")
    if not initial or (len(initial) > 1 and not all("probability" in arrow.attributes for arrow in arrows)):
        raise InputError(f"{graph.path} marks {len(initial)} initial states. Mark one, with the edge `__start0 -> s0`.")
    edges = [edge for edge in graph.edges if not is_arrow(edge)]
    for edge in edges:
        if not edge.label.strip():
            raise graph.fault(edge, 'has no label. Give it one, such as [label="input/output"].')
    return arrows, edges


def _starts(graph: Graph, arrows: list[Edge], outputs: dict[str, Label]) -> list[tuple[float, str, Label | Mark]]:
    """An arrow may say how likely its start is, and what the first response is."""
    starts: list[tuple[float, str, Label | Mark]] = []
    for arrow in arrows:
        written = arrow.attributes.get("response")
        first = outputs.get(arrow.target, NOTHING) if written is None else _label(written)
        starts.append((_share(graph, arrow, "probability", 1 / len(arrows)), arrow.target, first))
    if abs((total := sum(start[0] for start in starts)) - 1) > ROUNDING:
        raise graph.fault(arrows[0], f"is a start, and the starts' probabilities sum to {total:g}. They must sum to 1.")
    return starts


def _share(graph: Graph, edge: Edge, attribute: str, default: float) -> float:
    written = edge.attributes.get(attribute)
    if written is None:
        return default
    if not re.fullmatch(NUMBER, written.strip()) or not 0 <= float(written) <= 1:
        raise graph.fault(edge, f"has {attribute}={quoted(written)}. Give a number from 0 to 1.")
    return float(written)


def _weights(graph: Graph, edges: list[Edge]) -> tuple[list[str | None], list[float] | None]:
    """The labels without their probabilities, and those if there are any. A Markov chain's labels hold nothing else."""
    labels = [edge.label for edge in edges]
    if all(re.fullmatch(NUMBER, label) for label in labels) and any("." in label for label in labels):
        return [None] * len(edges), [float(label) for label in labels]
    matches = [_WEIGHTED.fullmatch(label) for label in labels]
    numbers = [match[2] for match in matches if match]
    # A response such as `status:200` ends in a number too.
    fractional = any("." in number and 0 <= float(number) <= 1 for number in numbers)
    if not (numbers == ["1"] * len(edges) or (fractional and _usual(graph, edges, matches, "a `:probability`"))):
        return [*labels], None
    return [match[1] for match in matches if match], [float(number) for number in numbers]


def _separator(graph: Graph, edges: list[Edge], texts: list[str | None]) -> str | None:
    """What stands between input and output, or None where the outputs are on the nodes."""
    if all(
        graph.nodes[edge.target].shape.endswith("record") and "|" in graph.nodes[edge.target].label for edge in edges
    ):
        return None
    plain = [
        _TAG.sub("", _BREAK.sub(" / ", text)) if edge.html else text
        for edge, text in zip(edges, map(str, texts), strict=True)
    ]
    if not _usual(graph, edges, ["/" in text for text in plain], "a `/` between input and output"):
        return None
    # LearnLib's spaces let an input hold a slash. Spaces that only follow a first slash belong to the output.
    spaced = all(" / " in text for text in plain) and any(text.find(" / ") < text.find("/") for text in plain)
    return " / " if spaced else "/"


def _usual(graph: Graph, edges: list[Edge], have: Sequence[object], what: str) -> bool:
    """Whether every edge has something. When only most do, the others are taken for mistakes."""
    lacking = [edge for edge, has in zip(edges, have, strict=True) if not has]
    if 0 < len(lacking) < len(edges) / 2:
        raise graph.fault(lacking[0], f"lacks {what} in {quoted(lacking[0].label)}, which most edges have. Add it.")
    return not lacking


def _event(edge: Edge, text: str | None, separator: str | None) -> tuple[list[Label], Label]:
    """An edge's actions and its response. LearnLib's HTML labels join the inputs of parallel edges with `|`."""
    if text is None:
        return [None], None
    if edge.html and separator and len(halves := _BREAK.split(text, 1)) == 2:
        inputs, output = (_TAG.sub("", half) for half in halves)
        return [_label(action) for action in inputs.split("|")], _label(output)
    text = _TAG.sub("", text) if edge.html else text
    action, _, response = text.partition(separator) if separator else (text, "", "")
    return [_label(action)], _label(response)


def _outputs(graph: Graph, *, whole: bool) -> dict[str, Label]:
    """What each state shows: acceptance in a DFA, the label in an MDP, and what follows the name in a Moore machine."""
    if whole:
        return {name: _label(node.label) for name, node in graph.nodes.items()}
    if any(node.shape == "doublecircle" for node in graph.nodes.values()):
        return {name: node.shape == "doublecircle" for name, node in graph.nodes.items()}
    bare = {name: re.sub(r"^\{(.*)\}$", r"\1", node.label.strip()) for name, node in graph.nodes.items()}
    return {name: _label(re.split(r"\|| / ", label, maxsplit=1)[-1]) for name, label in bare.items()}


def _label(text: str) -> Label:
    def character(escape: re.Match[str]) -> str:
        # html.unescape would drop control characters.
        return escape[1] or (chr(min(int(escape[2]), sys.maxunicode)) if escape[2] else html.unescape(escape[0]))

    label = label_of(text)
    return _ESCAPE.sub(character, label) if isinstance(label, str) else label
