"""Does runs on a Dask cluster."""

from __future__ import annotations

import importlib
import multiprocessing
from collections.abc import Sequence
from functools import partial
from typing import Any

from histree.comparing.cores import Finished, processes
from histree.comparing.policies import is_own
from histree.comparing.runs import Run
from histree.comparing.truth import Probes
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError

CONNECT_SECONDS, WORKER_SECONDS = 10, 60


def on_dask(runs: Sequence[Run], address: str) -> Finished:
    """The scheduler gives the runs of a worker that dies to another."""
    try:
        dask = importlib.import_module("distributed")
    except ModuleNotFoundError:
        raise InputError("--scheduler needs Dask. Install it with `pip install distributed`.") from None

    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            futures = {
                client.submit(partial(_on_worker, run), key=f"histree-{run.key}-{client.id}-{n}"): run
                for n, run in enumerate(runs)
            }
            for future in dask.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except HistreeError:
            raise
        except Exception as error:
            raise EnvironmentFailure(
                f"The cluster at {address} failed: {type(error).__name__}: {error}\n"
                "It needs workers, each with this version of histree and the modules that the worlds use."
            ) from error


def _on_worker(run: Run) -> list[float]:
    """Dask's own threads draw on the global generator, so a world that may do so too gets a process to itself."""
    # A table, a Gymnasium grid and a built-in policy each have a generator of their own.
    if isinstance(run.subject.exam, Probes) and not is_own(run.contender.policy):
        return run()
    multiprocessing.current_process().daemon = False  # Dask's workers are daemons, which may have no children
    with processes(1, "spawn") as pool:
        return pool.submit(_ByValue(run)).result()


class _ByValue:
    """Arrives in another process as the run itself, sent as Dask sent it: its world may be a class in a script."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self) -> list[float]:
        return self._run()

    def __reduce__(self) -> tuple[Any, ...]:
        cloudpickle = importlib.import_module("cloudpickle")
        return cloudpickle.loads, (cloudpickle.dumps(self._run),)
