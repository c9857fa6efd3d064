"""Where a sweep keeps each finished run, so that it can go on after an interruption."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from histree.adapters.files import atomic_write
from histree.comparing.held_out import HeldOut
from histree.engine.errors import InputError

Kept = TypeVar("Kept")

TABLE, CURVES, PAGE, RUNS = "summary.csv", "curves.csv", "curves.html", "runs"


class Folder:
    """With no path, nothing is kept. With `force`, nothing kept is used."""

    def __init__(self, path: Path | None, force: bool = False) -> None:
        self._path, self._force = path, force
        if path is None or force or (path / RUNS).is_dir():
            return
        for name in TABLE, CURVES, PAGE:
            if (path / name).exists():
                raise InputError(f"{path / name} already exists. Choose another folder, or use --force to replace it.")

    def scores(self, key: str) -> list[float] | None:
        return self._read(f"{RUNS}/{key}.json", lambda data: [float(score) for score in json.loads(data)])

    def keep(self, key: str, scores: list[float]) -> None:
        self.write(f"{RUNS}/{key}.json", json.dumps(scores).encode())

    def held_out(self, fingerprint: str, record: Callable[[], HeldOut]) -> HeldOut:
        """The same test set as before the interruption, even from a world that no seed controls."""
        name = f"{RUNS}/{fingerprint}.msgpack"
        if (held_out := self._read(name, HeldOut.from_bytes)) is None:
            self.write(name, (held_out := record()).to_bytes())
        return held_out

    def write(self, name: str, data: bytes) -> None:
        if self._path is not None:
            (self._path / RUNS).mkdir(parents=True, exist_ok=True)
            atomic_write(self._path / name, data)

    def _read(self, name: str, parse: Callable[[bytes], Kept]) -> Kept | None:
        if self._path is None or self._force or not (self._path / name).exists():
            return None
        try:
            return parse((self._path / name).read_bytes())
        except (ValueError, TypeError):
            raise InputError(f"{self._path / name} is damaged. Delete it, or start again with --force.") from None
