"""The statements of a file in Cassandra's POMDP format, through Lark."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

from histree.adapters.text import read_text
from histree.adapters.worlds.names import NUMBER
from histree.engine.errors import InputError
from histree.engine.words.labels import quoted

_SIGNED = rf"(?:[-+]\s+(?![-+]))?{NUMBER}(?![^\s#])"  # in the format's own grammar, a sign is a token

# Line breaks mean nothing, so a keyword is known by its colon. A line of numbers is one token, for speed.
GRAMMAR = rf"""
start: (declaration | entry)*
declaration: DECLARATION WORD*
entry: MATRIX PLACE (":" PLACE)* (SHAPE | NUMBERS+)

DECLARATION.2: /(discount|values|states|actions|observations|start(\s+(include|exclude))?)\s*:/i
MATRIX.2: /[TOR]\s*:/i
SHAPE: /(uniform|identity|reset)\b/i
NUMBERS: /{_SIGNED}([ \t]+{_SIGNED})*/
WORD: /[^\s:#]+/
PLACE: /[^\s:#]+/
%ignore /\s+|#[^\n]*/
"""


class Statement(NamedTuple):
    line: int
    keyword: str  # lower case, without its colon
    places: list[str]  # what stands between the colons of `T: action : from : to`
    words: list[str]


class _Statements(Transformer[Token, list[Statement]]):
    def start(self, statements: list[Statement]) -> list[Statement]:
        return statements

    def entry(self, tokens: list[Token]) -> Statement:
        head, *rest = tokens
        places = [token.value for token in rest if token.type == "PLACE"]
        words = re.sub(r"(?<!\S)([-+])\s+(?=[\d.])", r"\1", " ".join(rest[len(places) :])).split()
        return Statement(head.line or 0, " ".join(head[:-1].lower().split()), places, words)

    declaration = entry


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", transformer=_Statements())


def read_statements(path: Path) -> list[Statement]:
    text = read_text(path)
    try:
        return _parser().parse(text)  # type: ignore[return-value]  # the transformer's result
    except UnexpectedInput as error:
        line = quoted(text.split("\n")[error.line - 1].strip())
        raise InputError(
            f"{path}, line {error.line}: {line} is incomplete, or not in Cassandra's POMDP format. "
            "An entry looks like `T: action : from : to 0.5`, and a comment starts with #."
        ) from None
