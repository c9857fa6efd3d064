"""A log's text as it arrives, and what the user should be told about its reading."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Final

from histree.engine.errors import InputError

MAX_LINE: Final = 2**25  # characters
_SAMPLE_LINES: Final = 300


@dataclass
class Reading:
    """How a log was read."""

    name: str
    place: str = "line"  # what its rows are counted in
    description: str = ""
    unit: str | None = None  # the format, where that is characters, words or wide
    encoding: str | None = None  # unless it is UTF-8
    sorted: bool = False  # whether the rows are put in order of time
    time: str = ""  # otherwise, the column of times that they must follow
    own: bool = False  # whether histree wrote it
    rows: int = 0
    gaps: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        """For where there is no first line to name the encoding."""
        return [f"{self.name} is read as {self.encoding}."] * bool(self.encoding) + self.warnings

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.name}, {self.place} {line}: {message}")

    def no_steps(self) -> InputError:
        if self.gaps:
            return InputError(
                f"{self.name} has no steps: every row has an empty cell. Check the columns: {self.description}."
            )
        return InputError(f"{self.name} has no steps. Check that it is the right log, and was saved in full.")


class Source:
    """Text that can be read once, after a look at its start."""

    def __init__(self, pieces: Iterator[str], reading: Reading) -> None:
        self.reading = reading
        self._head = next(pieces, "")
        if self._head.lstrip().startswith("```"):  # pasted with its Markdown fence
            self._head = re.sub(r"(?m)^```\w*$", "", self._head)
        self.pieces: Iterable[str] = chain([self._head], pieces)

    @property
    def sample(self) -> list[str]:
        """The first lines. A very long one may be cut."""
        return self._head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]

    def whole_pieces(self, unfinished: re.Pattern[str]) -> Iterator[tuple[int, str]]:
        """Pieces of text with the line of each, cut so that what `unfinished` matches backwards from the end waits."""
        line, rest = 1, ""
        for piece in self.pieces:
            text = rest + piece
            waiting = unfinished.match(text[::-1])
            end = len(text) - (waiting.end() if waiting else 0)
            text, rest = text[:end], text[end:]
            yield line, text
            line += text.count("\n")
            if len(rest) > MAX_LINE:
                raise self.reading.error(line, f"a word is over the limit of {MAX_LINE:,} characters. Check --format.")
        yield line, rest.rstrip()

    def blocks(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        """Whole lines after the first `skip`, some at a time, with the number of the first.

        A last line that has no newline comes in a block of its own.
        """
        line, rest = 1, ""
        for piece in self.pieces:
            end = piece.rfind("\n") + 1
            if not end:
                rest += piece
                if len(rest) > MAX_LINE:
                    raise self.reading.error(
                        line,
                        f"the line is over the limit of {MAX_LINE:,} characters. "
                        "For a plain sequence, use --format characters or --format words.",
                    )
                continue
            block, rest = rest + piece[:end], piece[end:]
            if line <= skip:
                *skipped, block = block.split("\n", skip + 1 - line)
                line += len(skipped)
            if block:
                yield line, block
                line += block.count("\n")
        if rest and line > skip:
            yield line, rest
