"""The sole right to write a file, for as long as a run lasts."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self
from weakref import WeakSet

from histree.adapters.files import SaveError, atomic_write, regular_file
from histree.engine.errors import InputError


class Claim:
    """The system's lock on the file itself, which ends with the process however that ends.

    Until the file exists, an empty one beside it bears the lock.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._target = path, regular_file(path)
        self._stand_in = self._target.with_name(f".{self._target.name[-60:]}.claim")
        self._held: dict[int, Path] = {}  # descriptors, each with the name that it was opened by
        _claims.add(self)
        try:
            while not self._take(self._target if self._target.exists() else self._stand_in):
                self.release()
        except OSError as error:
            self.release()
            if isinstance(error, BlockingIOError):
                raise InputError(
                    f"Another run is writing {path}. Wait for it to end, or choose another name. "
                    "To feed one model from several copies of an environment, use --workers."
                ) from None
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        self._ours = self._target.exists()

    def write(self, *pieces: bytes) -> None:
        """Replace the file in one step. The new one is locked before it takes the name."""
        if not self._ours and self._target.exists():
            raise SaveError(f"Something else has made {self._path} since this run began, so it is left as it is.")
        earlier = list(self._held)
        atomic_write(self._path, *pieces, prepare=self._lock)
        self._ours = True
        self._release(earlier)

    def release(self) -> None:
        self._release(list(self._held))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _take(self, name: Path) -> bool:
        """False if the name passed to another file meanwhile."""
        try:
            self._lock(name)
            is_current = all(os.path.samestat(os.fstat(held), name.stat()) for held in self._held)
        except FileNotFoundError:
            if not name.parent.is_dir():
                raise
            return False
        return is_current and self._target.exists() == (name == self._target)

    def _lock(self, name: Path) -> None:
        if sys.platform == "win32":  # which cannot replace a file that is open
            return
        import fcntl

        descriptor = os.open(name, os.O_RDWR | (os.O_CREAT if name == self._stand_in else 0), 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:
            pass  # some network file systems have no locks, and must still take a model
        self._held[descriptor] = name

    def _release(self, descriptors: list[int]) -> None:
        for descriptor in descriptors:
            if self._held.pop(descriptor) == self._stand_in:
                with suppress(OSError):
                    if os.path.samestat(os.fstat(descriptor), self._stand_in.stat()):
                        self._stand_in.unlink()
            os.close(descriptor)


def _disown_all() -> None:
    """A process that an environment forks would share the locks, and may outlive the run."""
    for claim in _claims:
        while claim._held:
            os.close(claim._held.popitem()[0])


_claims: WeakSet[Claim] = WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
