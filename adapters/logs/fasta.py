"""Reads FASTA: an episode for each record, and a symbol for each letter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from histree.adapters.logs.batch import Cells, Column, Starts
from histree.adapters.logs.source import Source

_HEADER: Final = re.compile(r">[ \t]*(\S*)[^\n]*")
_COMMENT: Final = re.compile(r"(?m)^[;#][^\n]*")
_LETTERS: Final = re.compile(r"[A-Za-z*.\- ]+|[^\s,;]+")


def is_fasta(sample: list[str]) -> bool:
    first, *others = [line.strip() for line in sample if line.strip() and line[0] not in ";#"] or [""]
    letters = [line for line in others if line[0] != ">"]
    return first.startswith(">") and bool(letters) and _LETTERS.fullmatch(letters[0]) is not None


def read_fasta(source: Source) -> Iterator[Cells]:
    reading = source.reading
    reading.description = "FASTA, with an episode for each record"
    if not next((line.strip() for line in source.sample if line.strip() and line[0] not in ";#"), ">").startswith(">"):
        raise reading.error(1, "a FASTA record starts with >. For a bare sequence, use --format characters.")
    for line, text in source.whole_pieces(re.compile(r"[^\n]*[>;#]")):  # a header waits for its line's end
        text = _COMMENT.sub("", text) if ";" in text or "#" in text else text
        names = _HEADER.findall(text)
        points = np.frombuffer(_HEADER.sub(">", text).encode("utf-32-le"), np.int32)
        lines = line + np.cumsum(points == ord("\n"))
        heads = points == ord(">")
        kept = ~heads & (points > ord(" "))
        if kept.any() or names:
            column = Column.of_naturals(points)
            letters = Column(list(map(chr, column.values)), column.indexes[kept])
            yield Cells(lines[kept], letters, starts=Starts(np.cumsum(kept)[heads], lines[heads], names))
