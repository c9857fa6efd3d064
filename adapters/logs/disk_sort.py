"""Arrays of records in temporary files, so that memory does not grow with a log.

sqlite3 sorts such records nine times more slowly, since each must pass through a Python tuple.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from typing import Any, Final, Self

import numpy as np

from histree.adapters.logs.batch import Array
from histree.engine.errors import InputError

RUN_RECORDS: Final = 2**17  # sorted in memory at a time
_STRIDE: Final = 2**8  # of each so many records, one key stays in memory


class Spool:
    """Records in the order of their coming."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def append(self, records: Array) -> None:
        try:
            self._file.write(records.tobytes())
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the log's episodes in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        self.size += len(records)

    def read(self, starts: list[int], lengths: list[int]) -> Array:
        """Several stretches, joined."""
        width, file = self.dtype.itemsize, self._file.raw
        parts = []
        for start, length in zip(starts, lengths, strict=True):
            file.seek(start * width)
            parts.append(file.read(length * width))
        return np.frombuffer(b"".join(parts), self.dtype)


class DiskSort(Spool):
    """Gives its records back in order of their field `key`. Equal keys keep their order, and come out together."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(dtype)
        self._waiting: list[Array] = []
        self._runs: list[tuple[int, int, Array]] = []  # start, length and sampled keys

    def add(self, records: Array) -> None:
        self._waiting.append(records)
        if sum(map(len, self._waiting)) >= RUN_RECORDS:
            self._write_run()

    def sorted(self) -> Iterator[Array]:
        self._write_run()
        if not self._runs:
            return
        samples = np.sort(np.concatenate([keys for _, _, keys in self._runs]))
        bounds = np.unique(samples[:: max(RUN_RECORDS // _STRIDE, 1)]).tolist()
        for low, high in zip(bounds, [*bounds[1:], None], strict=True):
            starts, lengths = [], []
            for start, length, keys in self._runs:
                first = max(int(keys.searchsorted(low)) - 1, 0) * _STRIDE
                last = length if high is None else min(int(keys.searchsorted(high)) * _STRIDE, length)
                starts.append(start + first)
                lengths.append(last - first)
            records = self.read(starts, lengths)
            inside = records["key"] >= low
            yield _by_key(records[inside if high is None else inside & (records["key"] < high)])

    def _write_run(self) -> None:
        if self._waiting:
            run = _by_key(np.concatenate(self._waiting))
            self._waiting.clear()
            self._runs.append((self.size, len(run), run["key"][::_STRIDE].copy()))
            self.append(run)


def _by_key(records: Array) -> Array:
    return records.take(records["key"].argsort(kind="stable"))
