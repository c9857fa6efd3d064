"""Reads a plain text sequence of characters or of words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Final

import numpy as np

from histree.adapters.logs.batch import BATCH_ROWS, SPACE, Array, Cells, Column, Starts
from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.source import Source
from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, quoted

_LONGEST_WORD: Final = 20  # an unbroken run of more characters is taken for a sequence
_SAMPLE_CHARACTERS: Final = 10_000
_LINE_BREAK: Final = "\ud800"  # no decoded text holds it


def read_sequence(source: Source, layout: Layout) -> Iterator[Cells]:
    """White space only separates, so a sequence may be wrapped at any width."""
    reading = source.reading
    if layout.named and not by_line(layout):
        raise InputError(
            f"{reading.name} is read as a plain sequence, which has no columns. "
            "Use --format csv for a table, or --episode line to make each line an episode."
        )
    sample = [line[:_SAMPLE_CHARACTERS].strip() for line in source.sample]
    listed = _is_list(sample)
    layout = layout.among(["line"])
    unit = layout.format or usual_unit(layout) or ("words" if listed else _tell_unit(source, sample, by_line(layout)))
    reading.unit = unit
    reading.description = f"a sequence of {unit}, " + ("an episode on each line" if by_line(layout) else "no episodes")
    if unit == "words":
        _warn_of_header(source, sample)
    last_line = 0
    for lines, symbols in _words(source, listed) if unit == "words" else _characters(source, _is_prose(sample)):
        for at in range(0, len(lines), BATCH_ROWS):
            rows = slice(at, at + BATCH_ROWS)
            firsts = np.flatnonzero(np.diff(lines[rows], prepend=last_line))
            starts = Starts(firsts, lines[rows][firsts], lines[rows][firsts].tolist())
            last_line = lines[rows][-1]
            yield Cells(lines[rows], symbols[rows], starts=starts if by_line(layout) else None)


def usual_unit(layout: Layout) -> str | None:
    return layout.usual.format if layout.usual and layout.usual.format in ("characters", "words") else None


def by_line(layout: Layout) -> bool:
    return bool(layout.episode) and list(map(name_key, layout.named)) == ["line"]


def _is_list(sample: list[str]) -> bool:
    """Whether commas or semicolons separate the words, as in `a, b, c`."""
    spaced_without_comma = re.compile(r"[^\s,;]\s+[^\s,;]")
    return any(re.search(r"[,;]\s*\S", line) for line in sample) and not any(map(spaced_without_comma.search, sample))


def _is_prose(sample: list[str]) -> bool:
    """Whether spaces carry meaning, and do not just set the symbols apart singly or in even groups."""
    return len({len(word) for line in sample for word in line.split()[:-1]}) > 1


def _tell_unit(source: Source, sample: list[str], are_episodes: bool) -> str:
    lines = [(number, line.split()) for number, line in enumerate(sample, 1) if line]
    lengths = [len(word) for _, words in lines for word in words]
    if not lengths:
        return "characters"
    spaced = next((number for number, words in lines if len(words) > 1), None)
    long = sum(length for length in lengths if length > _LONGEST_WORD) > sum(lengths) / 2
    if spaced is None and (are_episodes or long or len(lengths) == 1 or max(lengths) == 1):
        return "characters"
    # Short rows of one width, with few kinds of character, may be a wrapped sequence or long codes.
    wrapped = len(set(lengths[:-1])) == 1 and lengths[0] >= 8
    if long or wrapped:
        raise source.reading.error(
            spaced or lines[0][0],
            "cannot tell whether the symbols are characters or words. "
            "Remove any title, or say which with --format characters or --format words.",
        )
    return "words"


def _warn_of_header(source: Source, sample: list[str]) -> None:
    first, *others = [line for line in sample if line] or [""]
    kinds = {word for line in others for word in line.split()}
    if len(others) >= 10 * len(kinds) > 0 and kinds.isdisjoint(first.split()):
        source.reading.warnings.append(
            f"{source.reading.name} starts with {quoted(first)}, unlike the rest, and that was read as data. "
            "If it is a title, remove it; if it is a header, name it with --response."
        )


def _words(source: Source, listed: bool) -> Iterator[tuple[Array, Column]]:
    unfinished = r"[\s,;]*[^\s,;]*" if listed else r"\S*"
    for line, text in source.whole_pieces(re.compile(unfinished)):
        if listed:
            text = re.sub(r",[ \t]*(?=,)", ',""', text.replace(";", ",")).replace(",", " ")
        words = Column.of(text.replace("\n", f" {_LINE_BREAK} ").split())
        breaks = words.spread((value == _LINE_BREAK for value in words.values), bool)
        values = [NOTHING if value == _LINE_BREAK else value.strip('"') if listed else value for value in words.values]
        yield line + np.cumsum(breaks)[~breaks], Column(values, words.indexes[~breaks])


def _characters(source: Source, prose: bool) -> Iterator[tuple[Array, Column]]:
    """In prose, each run of white space between two characters is one symbol, a space."""
    begun = False
    # The last character waits too, since its accent may follow.
    for line, text in source.whole_pieces(re.compile(r"\s*[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*\S?\s*")):
        points = np.frombuffer(unicodedata.normalize("NFC", text).encode("utf-32-le"), np.int32)
        if not len(points):
            continue
        lines = line + np.cumsum(points == ord("\n"))
        column = Column.of_naturals(points)
        characters = Column([SPACE if chr(point).isspace() else chr(point) for point in column.values], column.indexes)
        keep = characters.spread((value is not SPACE for value in characters.values), bool)
        if prose:
            first = int(keep.argmax())
            keep[:-1] |= keep[1:]
            if not begun:
                keep[:first] = False
            begun = begun or bool(keep.any())
        yield lines[keep], characters[keep]
