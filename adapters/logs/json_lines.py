"""Reads JSON Lines: an object for each step, or a bare response on each line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from histree.adapters.logs.batch import Array, Cells, Column, Starts
from histree.adapters.logs.columns import choose, to_cells
from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.sequence import by_line
from histree.adapters.logs.source import Reading, Source
from histree.engine.words.labels import NOTHING


def read_json_lines(source: Source, layout: Layout) -> Iterator[Cells]:
    reading = source.reading
    start = [line.strip() for line in source.sample if line.strip()]
    if start and start[0].startswith("[") and (len(start) == 1 or not start[0].endswith("]")):
        raise reading.error(
            1, "this is one JSON array. JSON Lines has one step on each line: convert with jq -c '.[]'."
        )
    names: list[str] = []
    for lines, records in _records(source):
        if not names:
            objects = isinstance(records[0], dict)
            are_episodes = not objects and by_line(layout.among(["line"]))
            if not objects and (are_episodes or not layout.named):
                names = ["response"]
                reading.description = f"one {'episode' if are_episodes else 'response'} on each line"
                if layout.among(["line"]).episode is None:
                    _refuse_ragged(records, lines, reading)
        _check_kinds(lines, records, objects or not names, reading)
        if not objects:
            yield _episodes(lines, records) if are_episodes else Cells(lines, _column(records))
            continue
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        if not names:
            # Keys that differ in case are one column, unless a record has both.
            names = list(dict.fromkeys([*records[0], *_new_names(keys, list(records[0]))]))
            chosen = choose(names, list(records[0].values()), layout, reading)
        columns = [_column(_values(records, names[at], _new_names(keys, names, names[at]))) for at in chosen.positions]
        yield to_cells(chosen, lines, columns)


def _refuse_ragged(records: list[Any], lines: Array, reading: Reading) -> None:
    if set(map(type, records)) == {list} and len(set(map(len, records))) > 1:
        raise reading.error(
            lines[0],
            "cannot tell whether each array is an episode or one response. "
            "Use --episode line for episodes, or --episode '' for responses.",
        )


def _episodes(lines: Array, records: list[Any]) -> Cells:
    episodes = [record if isinstance(record, list) else [record] for record in records]
    lengths = np.array(list(map(len, episodes)))
    starts = Starts.of_lengths(lengths, lines, lines.tolist())
    return Cells(np.repeat(lines, lengths), _column(list(chain.from_iterable(episodes))), starts=starts)


def _records(source: Source) -> Iterator[tuple[Array, list[Any]]]:
    for line, block in source.blocks():
        texts = list(map(str.strip, block.split("\n")))
        lines = np.flatnonzero(np.fromiter(map(bool, texts), bool, len(texts))) + line
        texts = list(compress(texts, texts))
        try:
            # One call for the block is several times quicker than one for each line.
            records = json.loads("[" + ",\n".join(texts) + "]")
        except (ValueError, RecursionError):
            records = []
        if len(records) != len(texts):
            records = [_parse(text, at, source.reading) for text, at in zip(texts, lines.tolist(), strict=True)]
        if records:
            yield lines, records


def _parse(text: str, line: int, reading: Reading) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except ValueError:
        cause = "a number is too long"
    except RecursionError:
        cause = "it is nested too deeply"
    raise reading.error(
        line,
        f"this is not a whole JSON value ({cause}). JSON Lines has one on each line, "
        "with no comments, no commas between them and no [ ] around them.",
    )


def _check_kinds(lines: Array, records: list[Any], objects: bool, reading: Reading) -> None:
    kinds = set(map(type, records))
    if kinds != {dict} if objects else dict in kinds:
        line, record = next(pair for pair in zip(lines, records, strict=True) if isinstance(pair[1], dict) != objects)
        found = "an array" if isinstance(record, list) else "a bare value" if objects else "an object"
        raise reading.error(
            line, f'this is {found}, unlike the rest. Write one object on each line: {{"response": 1}}.'
        )


def _new_names(keys: list[str], names: list[str], like: str | None = None) -> list[str]:
    """The other spellings of the name `like` among the keys; without it, a key for each column not yet named."""
    if like is not None:
        return [key for key in keys if key not in names and name_key(key) == name_key(like)]
    known = set(map(name_key, names))
    return list({name_key(key): key for key in keys if name_key(key) not in known}.values())


def _values(records: list[dict[str, Any]], name: str, other_spellings: list[str]) -> list[Any]:
    values = list(map(dict.get, records, repeat(name)))
    for key in other_spellings:
        values = [record.get(key, value) for record, value in zip(records, values, strict=True)]
    return values


def _column(values: list[Any]) -> Column:
    column = Column.of_any(values)
    return Column([NOTHING if value is None or value != value else value for value in column.values], column.indexes)
