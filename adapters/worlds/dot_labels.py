"""What the labels of an automaton in DOT mean. Its kind is told from them."""

from __future__ import annotations

import html
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from histree.adapters.worlds.dot_graph import Edge, Graph, Html
from histree.adapters.worlds.names import NUMBER, label_of
from histree.adapters.worlds.table import ROUNDING
from histree.engine.words.labels import Label, quoted

_WEIGHTED = re.compile(rf"(.*):\s*({NUMBER})\s*", re.DOTALL)
_BREAK = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
_ROW_END = re.compile(r"<br\b[^<>]*>|</tr\s*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_ESCAPE = re.compile(r'\\(["\\])|&#(\d{1,7});|&#?\w+;')
_LINE = re.compile(r"(?:[^\\\n]|\\[^nlr\n])+|\\[nlr]")
_ITEM_BREAK = re.compile(r",|(?<![\w#]);|;(?=\s)")
_PATH = re.compile(r"\s*([^/]*\s)?/\S")  # as in `GET /in`


class Move(NamedTuple):
    edge: Edge
    action: Label
    response: Label
    weight: float | None


def read_moves(graph: Graph, edges: list[Edge]) -> tuple[list[Move], dict[str, Label]]:
    """The transitions, and each state's output where those are on the nodes."""
    if graph.name == "histree":  # which escapes every hazard, and says whether there are probabilities
        texts, weights = _weights(graph, edges, may_have="automaton_type: mealy" not in graph.text)
        separator: str | None = "/"
    else:
        edges = _unstacked(graph, edges, sure=False)
        texts, weights = _weights(graph, edges)
        separator = _separator(graph, edges, texts, weights)
        if separator is None:
            texts, weights = _weights(graph, edges := _unstacked(graph, edges, sure=True))
        if weights is None:
            edges = _unlisted(edges, separator)
            texts = [edge.label for edge in edges]
    outputs = {} if separator else _outputs(graph, whole=weights is not None)
    event = cache(partial(_event, separator))
    moves = []
    for at, (edge, text) in enumerate(zip(edges, texts, strict=True)):
        weight = weights[at] if weights else None
        actions, response = event(text, isinstance(edge.label, Html))
        moves += [Move(edge, action, outputs.get(edge.target, response), weight) for action in actions]
    return moves, outputs


def to_symbol(text: str) -> Label:
    def character(escape: re.Match[str]) -> str:
        # html.unescape would drop control characters.
        return escape[1] or (chr(min(int(escape[2]), sys.maxunicode)) if escape[2] else html.unescape(escape[0]))

    label = label_of(text)
    return _ESCAPE.sub(character, label) if isinstance(label, str) else label


def _unstacked(graph: Graph, edges: list[Edge], sure: bool) -> list[Edge]:
    """An edge for each line of a label. Until it is `sure` that a slash means nothing, a line may be only wrapped."""
    halved = all(isinstance(edge.label, Html) and len(_BREAK.findall(edge.label)) == 1 for edge in edges)
    found = []
    for edge in edges:
        label = edge.label
        if isinstance(label, Html):
            lines = [line for part in _ROW_END.split(label) if (line := _TAG.sub("", part)).strip()]
            stacked = len(lines) > 1 and (sure or all((" / " if halved else "/") in line for line in lines))
            found += [edge._replace(label=line) for line in lines] if stacked else [edge]
        elif "\\" in label or "\n" in label:
            lines = [line for line in _LINE.findall(label) if line.strip() and line not in (r"\n", r"\l", r"\r")]
            slashed = ["/" in line for line in lines]
            if not (sure or all(slashed) or not any(slashed)):
                lines = [_rejoined(graph, edge, lines, slashed)]
            found += [edge._replace(label=line) for line in lines]
        else:
            found.append(edge)
    return found


def _rejoined(graph: Graph, edge: Edge, lines: list[str], slashed: list[bool]) -> str:
    """One transition, wrapped at its slash or in its output."""
    if _shows_outputs(graph) or (sum(slashed) == 1 and (slashed[0] or lines[1].lstrip().startswith("/"))):
        return "\n".join(lines)
    raise graph.fault(
        edge,
        f"has the line {quoted(lines[slashed.index(False)])} with no `/`, so its label may be one transition or "
        "several. Write each transition on one line, as input/output.",
    )


def _unlisted(edges: list[Edge], separator: str | None) -> list[Edge]:
    """An edge for each item of `a, b`, `a, b / x` or `a/x, b/y`, if each is an input that stands alone elsewhere."""

    def action(text: str) -> str:
        return (text.partition(separator)[0] if separator else text).strip()

    @cache
    def items(label: str) -> list[str]:
        parts = _ITEM_BREAK.split(label)
        if separator is None or all(separator in part for part in parts):
            return parts
        inputs, _, output = label.partition(separator)
        return [f"{part}{separator}{output}" for part in _ITEM_BREAK.split(inputs)]

    if all(len(items(edge.label)) == 1 for edge in edges):
        return edges
    own = defaultdict(set)
    for edge in edges:
        if len(items(edge.label)) == 1:
            own[edge.source].add(action(edge.label))
    alone = set().union(*own.values())
    lists = [set(map(action, items(label))) for label in {edge.label for edge in edges}]
    alone.update(*(each for each in lists if separator is None and each & alone))
    found = []
    for edge in edges:
        actions = set(map(action, items(edge.label)))
        is_list = 1 < len(items(edge.label)) == len(actions) and actions.isdisjoint(own[edge.source])
        if is_list and actions <= alone and not isinstance(edge.label, Html):
            found += [edge._replace(label=item) for item in items(edge.label)]
        else:
            found.append(edge)
    return found


def _weights(graph: Graph, edges: list[Edge], may_have: bool = True) -> tuple[list[str | None], list[float] | None]:
    """The labels without their probabilities, and those if there are any. A Markov chain's labels hold nothing else."""
    labels = [edge.label for edge in edges]
    if all(re.fullmatch(NUMBER, label) for label in labels) and any("." in label for label in labels):
        return [None] * len(edges), [float(label) for label in labels]
    matches = [_WEIGHTED.fullmatch(label) if may_have and ":" in label else None for label in labels]
    numbers = [match[2] for match in matches if match]
    # A response such as `status:200` ends in a number too.
    fractional = any("." in number and 0 <= float(number) <= 1 for number in numbers)
    if not (numbers == ["1"] * len(edges) or (fractional and _usual(graph, edges, matches, "a `:probability`"))):
        return [*labels], None
    return [match[1] for match in matches if match], [float(number) for number in numbers]


def _separator(graph: Graph, edges: list[Edge], texts: list[str | None], weights: list[float] | None) -> str | None:
    """What stands between input and output, or None where the outputs are on the nodes.

    Where a slash may as well belong to an input, the reading that makes the better automaton wins.
    """
    if all(graph.shape(edge.target).endswith("record") and "|" in graph.label(edge.target) for edge in edges):
        return None
    plain = [
        _TAG.sub("", _BREAK.sub(" / ", text)) if isinstance(edge.label, Html) else text
        for edge, text in zip(edges, map(str, texts), strict=True)
    ]
    slashed = [text for text in plain if "/" in text]
    are_paths = all(_PATH.match(text) for text in slashed)

    def fit(separator: str | None) -> tuple[bool, bool]:
        """Whether each input's edges from a state are one, or sum to 1; and whether each state has every input."""
        totals: dict[tuple[str, str], float] = defaultdict(float)
        for edge, text, weight in zip(edges, plain, weights or [1.0] * len(edges), strict=True):
            totals[edge.source, (text.partition(separator)[0] if separator else text).strip()] += weight
        sizes = Counter(source for source, _ in totals).values()
        is_complete = min(sizes) == len({action for _, action in totals})
        return all(abs(total - 1) <= ROUNDING for total in totals.values()), is_complete

    def choose(usual: str, other: str | None) -> str | None:
        ours, theirs = fit(usual), fit(other)
        is_tie = ours == theirs == (True, True) and len({edge.source for edge in edges}) > 1
        if not are_paths and (is_tie or (ours == (False, True) and theirs == (True, False) and not weights)):
            raise graph.fault(
                edges[0],
                f"has the label {quoted(edges[0].label)}, whose first `/` may end the input or belong to it. "
                "Write a slash within an input or output as &#47;, or put spaces around the one that parts them.",
            )
        return other if theirs > ours or (theirs == ours and are_paths) else usual

    if not slashed:
        return None
    if all(" / " in text for text in plain):
        # LearnLib's spaces let an input hold a slash. Spaces that only follow a first slash may belong to the output.
        return " / " if any(text.find(" / ") < text.find("/") for text in plain) else choose("/", " / ")
    if not any(" / " in text for text in plain) and (are_paths or _shows_outputs(graph) or weights):
        if len(slashed) < len(plain) and (are_paths or fit(None) == (True, True)):
            return None
        if len(slashed) == len(plain) and (are_paths or _shows_outputs(graph) or not fit("/")[0]):
            return choose("/", None)
    return "/" if _usual(graph, edges, ["/" in text for text in plain], "a `/` between input and output") else None


def _usual(graph: Graph, edges: list[Edge], have: Sequence[object], what: str) -> bool:
    """Whether every edge has something. When only most do, the others are taken for mistakes."""
    lacking = [edge for edge, has in zip(edges, have, strict=True) if not has]
    if 0 < len(lacking) < len(edges) / 2:
        raise graph.fault(lacking[0], f"lacks {what} in {quoted(lacking[0].label)}, which most edges have. Add it.")
    return not lacking


def _event(separator: str | None, text: str | None, is_html: bool) -> tuple[list[Label], Label]:
    """An edge's actions and its response. LearnLib's HTML labels join the inputs of parallel edges with `|`."""
    if text is None:
        return [None], None
    if is_html and separator and len(halves := _BREAK.split(text, 1)) == 2:
        inputs, output = (_TAG.sub("", half) for half in halves)
        return [to_symbol(action) for action in inputs.split("|")], to_symbol(output)
    text = _TAG.sub("", text) if is_html else text
    action, _, response = text.partition(separator) if separator else (text, "", "")
    return [to_symbol(action)], to_symbol(response)


def _accepts(graph: Graph, node: str) -> bool:
    rings = graph.nodes[node].get("peripheries", "")
    return graph.shape(node).startswith(("double", "triple")) or rings.strip() not in ("", "0", "1")


def _shows_outputs(graph: Graph) -> bool:
    return any(_accepts(graph, node) or re.search(r"\|| / ", graph.label(node)) for node in graph.nodes)


def _outputs(graph: Graph, *, whole: bool) -> dict[str, Label]:
    """What each state shows: acceptance in a DFA, the label in an MDP, and what follows the name in a Moore machine."""
    labels = {node: graph.label(node) for node in graph.nodes}
    labels |= {node: _TAG.sub("", _BREAK.sub("|", label)) for node, label in labels.items() if isinstance(label, Html)}
    if whole:
        return {node: to_symbol(label) for node, label in labels.items()}
    if any(_accepts(graph, node) for node in graph.nodes):
        return {node: _accepts(graph, node) for node in graph.nodes}
    bare = {node: re.sub(r"^\{(.*)\}$", r"\1", label.strip()) for node, label in labels.items()}
    return {node: to_symbol(re.split(r"\|| / ", label, maxsplit=1)[-1]) for node, label in bare.items()}
