"""Does runs on this machine's cores."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from histree.comparing.runs import Run
from histree.engine.errors import EnvironmentFailure, InputError

Finished = Generator[tuple[Run, list[float]], None, None]  # in any order; closing it stops the rest


def every_core() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_this_machine(runs: Sequence[Run], workers: int) -> Finished:
    if min(workers, len(runs)) <= 1:
        yield from ((run, run()) for run in runs)
        return
    for subject in {run.subject.name: run.subject for run in runs}.values():
        if not _is_portable(subject.make):
            raise InputError(
                f"{subject.name} cannot be sent to another process. Define it, and any mapping function, at the top "
                "level of a module, or pass workers=1."
            )
    policies = {run.contender.name: run.contender.policy for run in runs}
    staying = {name for name, policy in policies.items() if not _is_portable(policy)}  # such as a lambda
    with processes(min(workers, len(runs))) as pool:
        futures = {pool.submit(run): run for run in runs if run.contender.name not in staying}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    yield from ((run, run()) for run in runs if run.contender.name in staying)


def _is_portable(thing: object) -> bool:
    try:
        pickle.dumps(thing)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


@contextmanager
def processes(workers: int, method: str | None = None) -> Iterator[ProcessPoolExecutor]:
    """A pool that stops at once on any failure, with its runs unfinished."""
    listener, stop = multiprocessing.Pipe(duplex=False)
    with listener, stop, ProcessPoolExecutor(workers, multiprocessing.get_context(method), _obey, (listener,)) as pool:
        try:
            yield pool
        except BrokenExecutor:
            raise EnvironmentFailure("A worker process died: a world crashed it, or memory ran out.") from None
        except BaseException:
            stop.send_bytes(b"stop")
            raise


def _obey(stop: Connection) -> None:
    """A worker ends when it is told to, or when its parent dies. Ctrl-C is for the parent to handle."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        wait([stop, parent.sentinel])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
