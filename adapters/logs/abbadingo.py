"""Reads the format of the Abbadingo competition and of FlexFringe, and PAutomaC's, which has no classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from histree.adapters.logs.batch import Cells, Column, Starts
from histree.adapters.logs.source import Source

_HEADER: Final = re.compile(r"\s*([0-9]{1,18})\s+[0-9]+(:\S*)?\s*")


def is_abbadingo(sample: list[str]) -> bool:
    first, *others = [line for line in sample if line.strip()] or [""]
    return _HEADER.fullmatch(first) is not None and _agreement(others)[0] > 0.5


def read_abbadingo(source: Source) -> Iterator[Cells]:
    reading = source.reading
    (top, first), *others = [pair for pair in enumerate(source.sample, 1) if pair[1].strip()] or [(1, "0 0")]
    if not (header := _HEADER.fullmatch(first)):
        raise reading.error(top, "an Abbadingo file starts with its numbers of strings and of symbols, such as 20 2.")
    place = _agreement([text for _, text in others])[1]
    reading.description = "Abbadingo, with an episode for each string, whatever its class"
    count = 0
    for line, block in source.blocks(top):
        lines, lengths, symbols = [], [], []
        for number, text in enumerate(block.split("\n"), line):
            if words := text.split():
                if not _has_length(words, place):
                    raise reading.error(
                        number,
                        f"the line must hold {'a class, ' * place}a length, and that many symbols. Correct it, or "
                        "use --format words if this is no Abbadingo file.",
                    )
                lines.append(number)
                lengths.append(len(words) - place - 1)
                symbols += words[place + 1 :]
        count += len(lines)
        starts = Starts.of_lengths(np.array(lengths, np.intp), np.array(lines, np.intp), lines)
        yield Cells(np.repeat(starts.lines, lengths), Column.of(symbols), starts=starts)
    if count != int(header[1]):
        reading.warnings.append(f"{reading.name} announces {int(header[1]):,} strings, and has {count:,}.")


def _agreement(lines: list[str]) -> tuple[float, int]:
    """The share of the lines that give their own length, and the place at which most do."""
    rows = [words for words in map(str.split, lines) if len(words) > 2] or list(map(str.split, lines))
    if len({len(words) for words in rows}) == 1 and len(rows[0]) < 3:  # a table of two columns
        return 0.0, 1
    return max((sum(_has_length(words, place) for words in rows) / max(len(rows), 1), place) for place in (0, 1))


def _has_length(words: list[str], place: int) -> bool:
    return len(words) > place and words[place].partition(":")[0] == str(len(words) - place - 1)
