"""The nodes and edges of a DOT file, through Lark."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

from histree.adapters.text import read_text
from histree.adapters.worlds.table import MAX_OUTCOMES
from histree.engine.errors import InputError
from histree.engine.words.labels import quoted

MAX_NESTING = 100

_NAME = r"(?:-?[0-9.]++|[A-Za-z_\x80-\U0010ffff])[\w.\x80-\U0010ffff]*+"
_STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
_HTML = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_ID = rf"(?:{_NAME}|{_STRING}|{_HTML})"
_ATTRIBUTE = rf"({_NAME})\s*+=\s*+({_ID})"
_PLAIN_EDGE = rf"({_ID})\s*+->\s*+({_ID})\s*+\[((?:\s*+{_ATTRIBUTE}\s*+[,;]?)*+)\s*+\](?:\s*+;|(?!\s*+[\[\/#]))"

# The rules are those of "The DOT Language" in Graphviz's manual. PLAIN_EDGE adds nothing to the language: it takes
# the statement that automata are made of as one token, which is four times quicker.
GRAMMAR = rf"""
start: graph+
graph: _STRICT? (GRAPH | DIGRAPH) id? body
body: "{{" (stmt ";"?)* "}}"
?stmt: PLAIN_EDGE | edge_stmt | attr_stmt | setting
attr_stmt: (GRAPH | NODE | EDGE) attr_list
setting: id "=" id
edge_stmt: operand (EDGE_OP operand)* attr_list?
?operand: node_list | subgraph
node_list: node_id ("," node_id)*
node_id: id (":" id (":" id)?)?
subgraph: (_SUBGRAPH id?)? body
attr_list: ("[" (attribute (";" | ",")?)* "]")+
attribute: id ("=" id)?
id: NAME | HTML | STRING ("+" STRING)*

PLAIN_EDGE.3: /{_PLAIN_EDGE}/
_STRICT.2: /strict\b/i
GRAPH.2: /graph\b/i
DIGRAPH.2: /digraph\b/i
NODE.2: /node\b/i
EDGE.2: /edge\b/i
_SUBGRAPH.2: /subgraph\b/i
EDGE_OP: "->" | "--"
NAME: /{_NAME}/
STRING: /{_STRING}/
HTML: /{_HTML}/
%ignore /\s+|(\/\/|#)[^\n]*|\/\*[\s\S]*?\*\//
"""

Attributes = dict[str, str]  # values are bare, except that an HTML one is an `Html`


class Html(str):
    """What stood between angle brackets."""


class Edge(NamedTuple):
    source: str
    target: str
    label: str
    attributes: Attributes
    line: int


@dataclass
class Graph:
    """Labels are as written, without their outer quotes or angle brackets."""

    path: Path
    text: str
    name: str
    nodes: dict[str, Attributes]
    edges: list[Edge]

    def label(self, node: str) -> str:
        label = self.nodes[node].get("label", r"\N")
        return node if label == r"\N" else label

    def shape(self, node: str) -> str:
        return self.nodes[node].get("shape", "").lower()

    def fault(self, edge: Edge, problem: str) -> InputError:
        place = f"{self.path}, line {edge.line}"
        return InputError(f"{place}: the edge {quoted(edge.source)} -> {quoted(edge.target)} {problem}")


class _Chain(NamedTuple):
    """Nodes or subgraphs, with an edge from each to the next."""

    operands: list[Any]
    attributes: Attributes
    line: int


class _Defaults(NamedTuple):
    kind: str
    attributes: Attributes


class _Subgraph(NamedTuple):
    statements: list[Any]


class _Statements(Transformer[Token, Any]):
    def start(self, graphs: list[Any]) -> list[Any]:
        return graphs

    body = node_list = start

    def graph(self, parts: list[Any]) -> tuple[str, str, list[Any]]:
        return parts[0].lower(), parts[1] if len(parts) > 2 else "", parts[-1]

    def attr_stmt(self, parts: list[Any]) -> _Defaults:
        return _Defaults(parts[0].lower(), parts[1])

    def setting(self, parts: list[str]) -> _Defaults:
        return _Defaults("graph", {parts[0]: parts[1]})

    def edge_stmt(self, parts: list[Any]) -> _Chain:
        attributes = parts.pop() if isinstance(parts[-1], dict) else {}
        return _Chain(parts[::2], attributes, parts[1].line if len(parts) > 1 else 0)

    def node_id(self, parts: list[str]) -> str:
        return parts[0]  # without its port

    def subgraph(self, parts: list[Any]) -> _Subgraph:
        return _Subgraph(parts[-1])

    def attr_list(self, pairs: list[tuple[str, str]]) -> Attributes:
        return dict(pairs)

    def attribute(self, parts: list[str]) -> tuple[str, str]:
        return parts[0], parts[1] if len(parts) > 1 else "true"

    def id(self, tokens: list[Token]) -> str:
        return _bare(tokens[0].value) if len(tokens) == 1 else "".join(_bare(token.value) for token in tokens)


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", transformer=_Statements())


def read_graph(path: Path) -> Graph:
    text = read_text(path).replace("\xa0", " ")  # as pasted from a web page
    try:
        graphs: Any = _parser().parse(text)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", None) == "$END":
            line, found = text.rstrip().count("\n") + 1, "it ends too soon"
        else:
            line, found = error.line, "at " + quoted(text.split("\n")[error.line - 1][error.column - 1 :])
        raise InputError(f"{path}, line {line}: this is not valid DOT: {found}.") from None
    kind, name, statements = graphs[0]
    if len(graphs) != 1 or kind != "digraph":
        raise InputError(f"{path} must hold exactly one digraph.")
    graph = Graph(path, text, name, {}, [])
    _collect(statements, graph, {"node": {}, "edge": {}, "graph": {}}, 0)
    return graph


def _collect(statements: list[Any], graph: Graph, defaults: dict[str, Attributes], depth: int) -> list[str]:
    """Take the statements in order, since `node [...]` holds for those after it. Returns the nodes that they name."""
    if depth > MAX_NESTING:
        raise InputError(f"{graph.path} nests braces over {MAX_NESTING} deep. Remove some subgraphs.")
    named: dict[str, Attributes] = {}
    plain_edge = re.compile(_PLAIN_EDGE).match

    def declare(name: str) -> str:
        if name not in named:
            named[name] = graph.nodes.setdefault(name, dict(defaults["node"]))
        return name

    def connect(source: str, target: str, attributes: Attributes, line: int) -> None:
        attributes = defaults["edge"] | attributes if defaults["edge"] else attributes
        label = attributes.get("label") or attributes.get("xlabel", "")
        graph.edges.append(Edge(source, target, label, attributes, line))

    for statement in statements:
        if isinstance(statement, Token) and (parts := plain_edge(statement)):
            connect(declare(_bare(parts[1])), declare(_bare(parts[2])), _attributes(parts[3]), statement.line or 0)
        elif isinstance(statement, _Defaults):
            defaults = defaults | {statement.kind: defaults[statement.kind] | statement.attributes}
        else:
            groups = []
            for each in statement.operands:
                names = _collect(each.statements, graph, defaults, depth + 1) if isinstance(each, _Subgraph) else each
                groups.append(list(map(declare, names)))
            if len(groups) == 1 and not isinstance(statement.operands[0], _Subgraph):
                for name in groups[0]:
                    named[name].update(statement.attributes)
            for sources, targets in pairwise(groups):
                if len(graph.edges) + len(sources) * len(targets) > MAX_OUTCOMES:
                    raise InputError(f"{graph.path} has over {MAX_OUTCOMES:,} edges, which is the limit.")
                for source, target in product(sources, targets):
                    connect(source, target, statement.attributes, statement.line)
    return list(named)


@lru_cache(4096)
def _attributes(written: str) -> Attributes:
    return {name: _bare(value) for name, value in re.findall(_ATTRIBUTE, written)}


def _bare(written: str) -> str:
    if written[0] == '"':
        return written[1:-1].replace("\\\n", "")  # a backslash joins two lines
    return Html(written[1:-1]) if written[0] == "<" else written
