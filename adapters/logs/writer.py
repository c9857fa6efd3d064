"""Writes the steps of a run to CSV as it goes."""

from __future__ import annotations

import dataclasses
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Final, Self

from histree.adapters.files import SaveError
from histree.adapters.logs.own_format import (
    COLUMNS,
    CUT_NOTE,
    MORE,
    RUN,
    SETTINGS_PREFIX,
    START,
    STEP,
    is_finished,
    to_cell,
    to_json,
    to_mask,
)
from histree.engine.errors import HistreeError, InputError
from histree.engine.words.labels import NOTHING, to_label

if TYPE_CHECKING:
    from histree.engine.learner import Learner

_HEADER: Final = ",".join(COLUMNS)
_CELL_CHARACTERS: Final = 30_000  # a spreadsheet's cell holds 32,767
_FLUSH_SECONDS: Final = 0.05
_MASKS_KEPT: Final = 256


class StepLog:
    """Report each start and step just after the learner took it, with the number of the history that it went to.

    Open it before the run's first start, and after `adapt`. With `append`, which is the default for a learner that has
    run before, it adds to an existing log of ours. Otherwise only `force` replaces a file. Rows wait in
    memory while `withheld()` is true, and are dropped if it still is at the end.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        learner: Learner,
        *,
        append: bool | None = None,
        force: bool = False,
        withheld: Callable[[], bool] = lambda: False,
    ) -> None:
        self._withheld = withheld
        self._path = Path(path)
        self._cells: dict[Any, str] = {}
        self._mask_cell = lru_cache(_MASKS_KEPT)(lambda allowed: _quote(to_mask(allowed)))
        self._prefixes: dict[int, str] = {}
        self._rows: list[str] = []
        self._due = 0.0
        if append is None:
            append = learner.steps + learner.resets > 0
        with self._explained(InputError):
            appending = check_log_path(path, append=append, force=force)
            self._episodes = _prepare_to_append(self._path) if appending else 0
            # Unbuffered, so that after a full disk nothing is left over to fail again on closing.
            self._file = open(path, "ab" if appending else "wb", buffering=0)  # noqa: SIM115
        if not appending:
            self._rows.append(_HEADER + "\n")
        self._rows.extend(_settings_rows(learner))
        self.flush()

    def start(self, worker: int, first_response: object = NOTHING, cut: bool = False) -> None:
        """`cut` says that the last episode did not end by itself."""
        self._episodes += 1
        prefix = self._prefixes[worker] = f"{self._episodes},{worker},"
        self._rows.append(f"{prefix},{self._cell(first_response)},{START},{CUT_NOTE * cut}\n")
        if monotonic() >= self._due:
            self.flush()

    def step(self, worker: int, action: object, response: object, allowed: tuple[Any, ...] | None = None) -> None:
        """`allowed` is what the action was chosen from."""
        mask = "" if allowed is None else self._mask_cell(tuple(map(to_label, allowed)))
        prefix = self._prefixes.get(worker) or f",{worker},"
        self._rows.append(f"{prefix}{self._cell(action)},{self._cell(response)},{STEP},{mask}\n")
        if monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        self._due = monotonic() + _FLUSH_SECONDS
        if self._withheld():
            return
        data = memoryview("".join(self._rows).encode())
        self._rows.clear()
        with self._explained(SaveError):
            while data:
                data = data[self._file.write(data) :]

    def close(self) -> None:
        with self._file:
            self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _cell(self, value: object) -> str:
        try:
            return self._cells[value]
        except (KeyError, TypeError):
            label = NOTHING if value is NOTHING else to_label(value)
            return self._cells.setdefault(label, _quote(to_cell(label)))

    @contextmanager
    def _explained(self, kind: type[HistreeError]) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise kind(f"Cannot write the log {self._path}: {error.strerror}.") from None


def check_log_path(path: str | os.PathLike[str], *, append: bool, force: bool) -> bool:
    """Refuse to harm an existing file, and say whether the log will add to it. Changes nothing."""
    if not os.path.isfile(path) or os.path.getsize(path) == 0:
        return False
    with open(path, "rb") as file:
        ours = file.readline(200) in (f"{_HEADER}\n".encode(), f"{_HEADER}\r\n".encode())
    if append and ours:
        return True
    if force:
        return False
    if append:
        raise InputError(f"{path} is not a log as histree wrote it, so it cannot be added to. Give --log a new file.")
    raise InputError(f"{path} exists. Give --log a new file, add to it with --resume, or replace it with --force.")


def _prepare_to_append(path: Path) -> int:
    """Drop a row that a killed run left unfinished, and return the number of the last episode."""
    with open(path, "r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = data.rfind(b"\n") + 1
            finished = is_finished(data[end:].decode(errors="replace"))
        if finished:
            file.seek(0, os.SEEK_END)
            file.write(b"\n")
            file.flush()
        else:
            file.truncate(end)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            last = -1
            for note, line_end in product(("", CUT_NOTE), ("\n", "\r\n")):
                last = max(last, data.rfind(f",{START},{note}{line_end}".encode(), max(last, 0)))
            episode = data[data.rfind(b"\n", 0, last) + 1 : last].partition(b",")[0] if last >= 0 else b""
    return int(episode) if episode.isdigit() else 0


def _settings_rows(learner: Learner) -> Iterator[str]:
    text = to_json(
        {
            "steps_before": learner.steps,
            "options": dataclasses.asdict(learner.options),
            "open_actions": learner.open_actions,
            "open_responses": learner.open_responses,
            "actions": learner.actions,
            "responses": learner.responses,
            "action_codes": learner.action_codes,
            "response_codes": learner.response_codes,
        }
    )
    for at in range(0, len(text), _CELL_CHARACTERS):
        yield f",,,,{MORE if at else RUN},{_quote(SETTINGS_PREFIX + text[at : at + _CELL_CHARACTERS])}\n"


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if '"' in cell or "," in cell else cell
