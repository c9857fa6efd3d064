"""Does runs on a Dask cluster."""

from __future__ import annotations

import importlib
import multiprocessing
from collections.abc import Sequence
from functools import partial
from time import monotonic, sleep
from typing import Any

from histree.adapters.notices import notice
from histree.comparing.cores import Finished, processes
from histree.comparing.policies import is_own
from histree.comparing.runs import Run
from histree.comparing.truth import Probes
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError

CONNECT_SECONDS, WORKER_SECONDS = 10, 60
_POLL_SECONDS, _CHECK_SECONDS = 0.005, 0.25


def on_dask(runs: Sequence[Run], address: str, timeout: float | None = None) -> Finished:
    """The scheduler gives the runs of a worker that dies to another. With none left, `timeout` limits the wait."""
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
            futures = {
                client.submit(partial(_on_worker, run), key=f"histree-{run.key}-{client.id}-{n}"): run
                for n, run in enumerate(runs)
            }
            completed = dask.as_completed(futures, loop=client.loop, with_results=True)  # a result may be lost too
            for _ in futures:
                _wait_for_result(completed, client, address, timeout or WORKER_SECONDS)
                future, result = next(completed)
                yield futures[future], result
        except HistreeError:
            raise
        except Exception as error:
            raise EnvironmentFailure(
                f"The cluster at {address} failed: {type(error).__name__}: {error}\n"
                "It needs workers, each with this version of histree and the modules that the worlds use."
            ) from error


def _wait_for_result(completed: Any, client: Any, address: str, patience: float) -> None:
    attended_at = checked_at = monotonic()
    told = False
    while not completed.has_ready():
        sleep(_POLL_SECONDS)
        if monotonic() < checked_at + _CHECK_SECONDS:
            continue
        checked_at = monotonic()
        if client.nthreads():
            attended_at, told = checked_at, False
        elif checked_at - attended_at >= patience:
            raise EnvironmentFailure(
                f"The cluster at {address} has had no workers for {patience:g} s. Start one with `dask worker`, or "
                "raise --timeout. The same command then does the runs that are missing."
            )
        elif not told:
            told = True
            notice(f"The cluster at {address} has no workers. Waiting up to {patience:g} s for one.")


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
