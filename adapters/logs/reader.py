"""Reads any log as batches: chooses the reader, makes labels of the cells, and gathers the episodes."""

from __future__ import annotations

import dataclasses
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, Final

import numpy as np

from histree.adapters.logs.arrays import episode_columns, is_frame, read_arrays, read_frame
from histree.adapters.logs.batch import GAP, NONE, Array, Batch, Cells
from histree.adapters.logs.delimited import read_delimited
from histree.adapters.logs.episodes import UNNAMED, episode_keys, group_episodes
from histree.adapters.logs.header import Header, find_header
from histree.adapters.logs.json_lines import read_json_lines
from histree.adapters.logs.layout import Layout
from histree.adapters.logs.own_reader import Run, is_own, read_own
from histree.adapters.logs.sequence import by_line, read_sequence, usual_unit
from histree.adapters.logs.source import Reading, Source
from histree.adapters.logs.vocabulary import Vocabulary
from histree.adapters.text import BLOCK_BYTES, open_bytes, text_blocks
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.model.model import Model
from histree.engine.words.labels import Label, quoted

_SUFFIXES: Final = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_JSON_START: Final = re.compile(r'\{\s*("|$)|\[\s*([-\d"{\[]|$)')
_WORLDS: Final = frozenset({".dot", ".gv", ".pomdp"})
_NOT_TEXT: Final = frozenset(
    {
        ".xlsx",
        ".xls",
        ".ods",
        ".parquet",
        ".feather",
        ".rds",
        ".sav",
        ".dta",
        ".npy",
        ".gz",
        ".bz2",
        ".xz",
        ".zst",
        ".zip",
    }
)


@dataclass
class Log:
    """A file's name, an open file, a data frame, or responses with the `actions` and `episodes` that go with them."""

    data: Any
    layout: Layout = dataclasses.field(default_factory=Layout)
    actions: Any = None
    episodes: Any = None
    on_bytes: Callable[[int], None] = lambda done: None  # told how much of a file has been read

    def __post_init__(self) -> None:
        self._is_path = isinstance(self.data, str | os.PathLike)
        self._is_file = self._is_path or isinstance(self.data, io.IOBase) or hasattr(self.data, "readline")
        has_columns = self._is_file or is_frame(self.data)
        if has_columns and not (self.actions is None and self.episodes is None):
            raise InputError(
                "actions= and episodes= go with a list of responses. Name columns with action= and episode=."
            )
        if not has_columns and self.layout.named:
            raise InputError("A list has no columns to name. Give the values themselves, as actions= and episodes=.")
        self.reading = self._new_reading()

    @property
    def repeatable(self) -> bool:
        """Whether it can be read twice."""
        if self._is_file:
            return self._is_path and os.path.isfile(self.data)
        return not any(isinstance(part, Iterator) for part in (self.data, self.actions, self.episodes))

    def read(self, model: Learner | Model | None = None) -> Iterator[Run | Batch]:
        """`model` is the one that the log is for, if there is one yet."""
        actions, responses = (model.actions, model.responses) if model else ((), ())
        reading = self.reading = self._new_reading()
        layout = self.layout.after(model.note) if model else self.layout
        if actions == (None,) and layout.action is None:
            layout = dataclasses.replace(layout, action=False)
        vocabularies = (
            Vocabulary("action", layout, reading, actions, tidy=self._is_file),
            Vocabulary("response", layout, reading, responses, tidy=self._is_file),
        )
        if is_frame(self.data):
            yield from _batches(read_frame(self.data, layout, reading), *vocabularies, reading)
        elif not self._is_file:
            cells = read_arrays(self.data, self.actions, episode_columns(self.episodes))
            yield from _batches(cells, *vocabularies, reading)
        else:
            with open_bytes(self.data) if self._is_path else nullcontext(self.data) as stream:
                source = Source(self._text(stream), reading)
                form, header = _tell_format(source, layout)
                if header is not None and is_own(header):
                    yield from read_own(source, header, self.layout)
                else:
                    yield from _batches(_cells(source, form, header, layout), *vocabularies, reading)

    @property
    def note(self) -> str:
        """How the log was read, once it has been."""
        return dataclasses.replace(self.layout, format=self.reading.unit).to_note()

    def _new_reading(self) -> Reading:
        if not self._is_file:
            return Reading("The data", place="index")
        name = os.fspath(self.data) if self._is_path else getattr(self.data, "name", None)
        return Reading("Standard input" if name == "<stdin>" else name if isinstance(name, str) else "The log")

    def _text(self, stream: IO[Any]) -> Iterator[str]:
        suffix = PurePath(self.reading.name).suffix.lower()
        if suffix in _WORLDS and self.layout.format is None:
            raise InputError(f"{self.reading.name} is a world, not a log. Run it with `histree explore`.")
        if suffix in _NOT_TEXT:
            raise InputError(
                f"{self.reading.name} is not plain text. Save it as CSV, or unpack it into standard input."
            )
        if isinstance(stream.read(0), str):
            newlines = io.IncrementalNewlineDecoder(None, translate=True)
            yield newlines.decode(stream.read(BLOCK_BYTES).removeprefix("\ufeff"))
            while piece := stream.read(BLOCK_BYTES):
                yield newlines.decode(piece)
            yield newlines.decode("", final=True)
            return
        done = 0
        for piece in text_blocks(stream, self.reading.name, self.layout.encoding):
            done = stream.tell() if stream.seekable() else done + len(piece)
            self.on_bytes(done)
            yield piece


def log_of(log: Any, responses: Any, actions: Any, episodes: Any, episode: Any, missing: Any, **layout: Any) -> Log:
    """The log that the arguments of `fit` or `score` describe."""
    if (log is None) == (responses is None):
        raise InputError("Give either a log or responses=, which are the responses themselves.")
    for role, name in (("response", layout["response"]), ("action", layout["action"])):
        if not (name is None or name is False or isinstance(name, str)):
            raise InputError(f"{role}= takes a column's name. Give the values themselves as {role}s=.")
    if isinstance(episode, str):
        episode = [episode]
    elif not (episode is None or episode is False or all(isinstance(name, str) for name in episode)):
        raise InputError("episode= takes the names of columns. Give the values themselves as episodes=.")
    if isinstance(log, str) and not os.path.exists(log):
        raise InputError(
            f"There is no file {quoted(log)}. For a sequence in a string, give list(text) or text.split()."
        )
    data = log if responses is None else list(responses) if isinstance(responses, str) else responses
    missing = [missing] if isinstance(missing, str) else missing
    return Log(data, Layout(episode=episode, missing=missing, **layout), actions, episodes)


def _tell_format(source: Source, layout: Layout) -> tuple[str | None, Header | None]:
    """The format, or None for a plain sequence of either kind; and the header, if it is a table."""
    form = layout.format or _SUFFIXES.get(PurePath(source.reading.name).suffix.lower())
    first = next((line.strip() for line in source.sample if line.strip()), "")
    if form is None and _JSON_START.match(first):
        form = "jsonl"
    if form not in (None, "csv") or not first:
        return form, None
    header = find_header(source.sample, layout)
    asked = bool(layout.named) and not by_line(layout)
    titled = header.recognised > (0 if header.regularity > 0.5 or len(header.names) == 1 else 1)
    even = len(header.names) > 1 and header.regularity > 0.9 and not usual_unit(layout)
    if form == "csv" or asked or titled or even:
        return "csv", header
    return None, None


def _cells(source: Source, form: str | None, header: Header | None, layout: Layout) -> Iterator[Cells]:
    if form == "csv":
        return read_delimited(source, header, layout) if header and header.names else iter(())
    return read_json_lines(source, layout) if form == "jsonl" else read_sequence(source, layout)


def _batches(rows: Iterator[Cells], actions: Vocabulary, responses: Vocabulary, reading: Reading) -> Iterator[Batch]:
    first = next(rows, None)
    if first is None:
        return
    labelled = (_labelled(cells, actions, responses, reading) for cells in chain([first], rows))
    yield from group_episodes(labelled) if first.episodes else (batch for batch, _ in labelled)
    if len(responses.labels) > max(reading.rows / 2, 100):
        reading.warnings.append(
            f"{reading.name} has {len(responses.labels):,} different responses in {reading.rows:,} rows, so little can "
            "be predicted. Check the column, and put continuous readings into bins first."
        )


def _labelled(cells: Cells, actions: Vocabulary, responses: Vocabulary, reading: Reading) -> tuple[Batch, Array]:
    """The rows as a batch, and the keys of their episodes."""
    response_indexes = responses.indexes(cells.responses, cells.lines)
    if cells.actions is None:
        action_labels: list[Label] = [None]
        action_indexes = np.zeros(len(cells.lines), np.int32)
    else:
        action_labels, action_indexes = actions.labels, actions.indexes(cells.actions, cells.lines)
    gaps = (action_indexes == GAP) | (response_indexes == GAP)
    keys = episode_keys(cells.episodes) if cells.episodes else np.empty(0, np.int64)
    if cells.episodes:
        gaps |= keys == UNNAMED
    action_indexes[gaps], response_indexes[gaps] = GAP, NONE
    reading.rows += len(gaps)
    reading.gaps += int(gaps.sum())
    return Batch(action_labels, action_indexes, responses.labels, response_indexes, cells.lines), keys
