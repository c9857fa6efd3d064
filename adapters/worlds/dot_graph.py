"""The nodes and edges of a DOT file, through pydot."""

from __future__ import annotations

import re
import runpy
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import pydot
from pyparsing import ParseBaseException, ParserElement, ParseResults

from histree.adapters.text import read_text
from histree.engine.errors import InputError
from histree.engine.words.labels import quoted

MAX_NESTING = 6  # the parser's time doubles with each level of braces
_BRACES = re.compile(r'"(?:[^"\\]|\\.)*+"|(?://|#)[^\n]*|([{}])', re.DOTALL)


class Node(NamedTuple):
    label: str
    shape: str


class Edge(NamedTuple):
    source: str
    target: str
    label: str
    html: bool
    attributes: dict[str, str]


@dataclass
class Graph:
    """Labels are as written, without their outer quotes or angle brackets."""

    path: Path
    text: str
    nodes: dict[str, Node]
    edges: list[Edge]

    def fault(self, edge: Edge, problem: str) -> InputError:
        """An error at an edge. pydot keeps no positions, so the line is found again in the text."""
        source, target, label = (re.escape(part) for part in edge[:3])
        found = re.search(rf'(?<!\w){source}"?\s*->\s*"?{target}\b[^\n]*{label}', self.text)
        line = "" if found is None else ", line " + str(self.text.count("\n", 0, found.start()) + 1)
        return InputError(f"{self.path}{line}: the edge {quoted(edge.source)} -> {quoted(edge.target)} {problem}")


def read_graph(path: Path) -> Graph:
    text = read_text(path)
    depths = accumulate(1 if brace == "{" else -1 for brace in _BRACES.findall(text) if brace)
    if max(depths, default=0) > MAX_NESTING:
        raise InputError(f"{path} nests braces over {MAX_NESTING} deep. Remove some subgraphs.")
    try:
        parsed = _parse(text)
    except ParseBaseException as error:
        found = f"at {quoted(error.line[error.column - 1 :])}" if error.loc < len(text.rstrip()) else "it ends too soon"
        raise InputError(f"{path}, line {error.lineno}: this is not valid DOT: {found}.") from None
    if len(parsed) != 1 or parsed[0].get_type() != "digraph":
        raise InputError(f"{path} must hold exactly one digraph.")
    graph = Graph(path, text, {}, [])
    _collect(parsed[0], graph, {"node": {}, "edge": {}, "graph": {}})
    return graph


def _parse(text: str) -> ParseResults:
    """pydot's own entry point prints its errors, and ignores whatever follows a graph."""
    with suppress(ParseBaseException):
        return _grammar(comments=False).parse_string(text, parse_all=True)
    return _grammar(comments=True).parse_string(text, parse_all=True)


@cache
def _grammar(*, comments: bool) -> ParserElement:
    """Looking for a comment before each token is most of the parser's work, and few automata have any."""
    # A copy of our own, since the host program may use pydot too. pydot uses old names of pyparsing, which warn.
    with warnings.catch_warnings(action="ignore"):
        grammar: ParserElement = runpy.run_module("pydot.dot_parser")["GraphParser"].parser
    if not comments:
        for element in grammar.visit_all():  # type: ignore[no-untyped-call]
            element.ignoreExprs = []
    return grammar


def _collect(parsed: Any, graph: Graph, defaults: dict[str, dict[str, str]]) -> None:
    """Take the statements in the order written, since `node [...]` holds for those after it."""

    def declare(written: Any, attributes: dict[str, str]) -> str:
        if not isinstance(written, str):
            raise InputError(f"{graph.path} has an edge to or from a {{group}}. Write one edge for each transition.")
        name = _bare(written if written.endswith('"') else written.rsplit(":", 2)[0])  # without its port
        if name not in graph.nodes:
            graph.nodes[name], attributes = Node(name, ""), defaults["node"] | attributes
        label, shape = graph.nodes[name]
        label = _bare(attributes.get("label", f'"{label}"'))
        graph.nodes[name] = Node(name if label == r"\N" else label, _bare(attributes.get("shape", shape)))
        return name

    statements = [*parsed.get_nodes(), *parsed.get_edges(), *parsed.get_subgraphs()]
    for statement in sorted(statements, key=lambda statement: statement.get_sequence()):
        attributes = statement.get_attributes()
        if isinstance(statement, pydot.Edge):
            attributes = defaults["edge"] | attributes
            label, bare = attributes.get("label") or "", {name: _bare(value) for name, value in attributes.items()}
            source, target = declare(statement.get_source(), {}), declare(statement.get_destination(), {})
            graph.edges.append(Edge(source, target, _bare(label), label.startswith("<"), bare))
        elif not isinstance(statement, pydot.Node):
            _collect(statement, graph, defaults)
        elif (name := statement.get_name()) in defaults:
            defaults = defaults | {name: defaults[name] | attributes}
        else:
            declare(name, attributes)


def _bare(written: str | None) -> str:
    return written[1:-1] if written and written[0] in '"<' else written or ""
