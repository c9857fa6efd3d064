"""Reads our own log back exactly: typed labels, settings, and each worker's history."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from histree.adapters.logs import own_format
from histree.adapters.logs.batch import CUT, NONE, START, Array, Batch, Column
from histree.adapters.logs.header import Header
from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.source import Reading, Source
from histree.adapters.logs.table import Table
from histree.engine.errors import InputError
from histree.engine.words.labels import Label, quoted, to_label

_EVENTS: Final = (own_format.STEP, own_format.START, own_format.RUN, own_format.MORE)
_EDITED: Final = "The log has been changed since histree wrote it. Restore or remove the row."


@dataclass(frozen=True)
class Run:
    """The settings with which a run began. An open alphabet is None."""

    line: int
    actions: tuple[Label, ...] | None
    responses: tuple[Label, ...] | None
    action_codes: list[str] | None
    response_codes: list[str] | None
    options: dict[str, Any]


def is_own(header: Header) -> bool:
    return any(name_key(name).startswith(name_key(own_format.MARK)) for name in header.names)


def read_own(source: Source, header: Header, layout: Layout, naming: bool = False) -> Iterator[Run | Batch]:
    reading = source.reading
    reading.own, reading.description = True, "a log that histree wrote"
    settings: list[tuple[int, str]] = []
    episode = [at for at, name in enumerate(header.names) if naming and name_key(name) == "episode"]
    table = Table(header, _positions(header, layout, reading) + episode, reading)
    for lines, (workers, actions, responses, events, notes, *names) in table.read(_finished_blocks(source, header)):
        kinds = _decode(events, lines, reading, "event", _EVENTS.index)
        begin = 0
        for end in [*np.flatnonzero(kinds >= _EVENTS.index(own_format.RUN)).tolist(), len(lines)]:
            if settings and (begin < end or (end < len(lines) and _EVENTS[kinds[end]] == own_format.RUN)):
                yield _run(settings, reading)
                settings = []
            if begin < end:
                rows = slice(begin, end)
                starts = kinds[rows] == _EVENTS.index(own_format.START)
                batch = _batch(lines[rows], starts, workers[rows], actions[rows], responses[rows], reading)
                yield _with_notes(replace(batch, names=names[0][rows] if names else None), notes[rows], reading)
            if end < len(lines):
                settings.append((int(lines[end]), notes.values[notes.indexes[end]]))
            begin = end + 1
    if settings:
        yield _run(settings, reading)


def _positions(header: Header, layout: Layout, reading: Reading) -> list[int]:
    names = [name_key(name).replace(" ", "_") for name in header.names]
    if own_format.COLUMNS[-1] not in names:
        raise InputError(f"{reading.name} was written by a newer histree. Upgrade histree to read it.")
    if absent := [name for name in own_format.COLUMNS[1:] if name not in names]:
        raise InputError(f"{reading.name} is a log that histree wrote, but its column {absent[0]} is gone. Restore it.")
    asked = [(layout.response, "response"), (layout.action, "action")]
    asked += [(name, "worker" if name == "worker" else "episode") for name in layout.episode or ()]
    changes = layout.missing or layout.time or layout.case == "fold"
    if changes or any(name and name_key(name) != role for name, role in asked):
        raise InputError(f"{reading.name} is a log that histree wrote, which is read as it is. Leave out the options.")
    return [names.index(name) for name in own_format.COLUMNS[1:]]


def _finished_blocks(source: Source, header: Header) -> Iterator[tuple[int, str]]:
    for line, block in source.blocks(header.line):
        if block.endswith("\n") or own_format.is_finished(block):
            yield line, block
        else:
            source.reading.warnings.append(
                f"{source.reading.name}, line {line}: left out the last row, which its run did not finish writing."
            )


def _run(settings: list[tuple[int, str]], reading: Reading) -> Run:
    line = settings[0][0]
    try:
        said = own_format.from_json("".join(cell.removeprefix(own_format.SETTINGS_PREFIX) for _, cell in settings))
        actions, responses = (
            None if said[f"open_{role}"] else tuple(map(to_label, said[role])) for role in ("actions", "responses")
        )
        return Run(line, actions, responses, said["action_codes"], said["response_codes"], dict(said["options"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise reading.error(line, f"the settings cannot be read. {_EDITED}") from None


def _batch(lines: Array, starts: Array, workers: Column, actions: Column, responses: Column, reading: Reading) -> Batch:
    histories = _decode(workers, lines, reading, "worker", _to_worker)
    action_labels, action_indexes = _labels(actions, lines, reading, "action")
    response_labels, response_indexes = _labels(responses, lines, reading, "response")
    incomplete = ~starts & ((action_indexes == NONE) | (response_indexes == NONE))
    if incomplete.any():
        raise reading.error(lines[incomplete.argmax()], f"a step has an empty cell. {_EDITED}")
    action_indexes[starts] = START
    workers_used = histories if histories.any() else None
    return Batch(action_labels, action_indexes, response_labels, response_indexes, lines, workers_used)


def _with_notes(batch: Batch, notes: Column, reading: Reading) -> Batch:
    masks: list[list[Label] | None] = [None]

    def number(cell: str) -> int:
        if not cell.startswith(own_format.ALLOWED_PREFIX):
            return 0
        masks.append(own_format.from_mask(cell))
        return len(masks) - 1

    indexes = _decode(notes, batch.lines, reading, "list of allowed actions", number)
    cut = (batch.actions == START) & notes.spread((note.strip() == own_format.CUT_NOTE for note in notes.values), bool)
    batch.actions[cut] = CUT
    return replace(batch, masks=Column(masks, indexes)) if indexes.any() else batch


def _labels(column: Column, lines: Array, reading: Reading, role: str) -> tuple[list[Label], Array]:
    labels: list[Label] = []

    def number(cell: str) -> int:
        if not cell:
            return NONE
        labels.append(own_format.from_cell(cell))
        return len(labels) - 1

    return labels, _decode(column, lines, reading, role, number)


def _to_worker(cell: str) -> int:
    if not cell.isdigit():
        raise ValueError(cell)
    return int(cell)


def _decode(column: Column, lines: Array, reading: Reading, role: str, number: Callable[[str], int]) -> Array:
    numbers = np.zeros(len(column.values), np.int32)
    for at in column.used():
        try:
            numbers[at] = number(column.values[at].strip())
        except (ValueError, TypeError, OverflowError, RecursionError):
            cell = quoted(column.values[at])
            raise reading.error(column.first_line(at, lines), f"{cell} is no {role} of ours. {_EDITED}") from None
    decoded: Array = numbers[column.indexes]
    return decoded
