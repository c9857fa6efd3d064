"""A whole run: the driver that suits the target, between the signals and the files."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Final

from histree.adapters.hosting import closing
from histree.adapters.interrupts import stop_for, stop_signals
from histree.engine.errors import InputError
from histree.run.files import RunFiles
from histree.run.in_memory import InMemoryDriver
from histree.run.session import Session
from histree.run.targets import Target
from histree.run.watchdog import run_watched

MAX_WORKERS: Final = 256


def run(
    session: Session,
    target: Target,
    files: RunFiles,
    *,
    workers: int = 1,
    on_tick: Callable[[], None] = lambda: None,
    notify: Callable[[str], None] = lambda notice: None,
) -> None:
    """Explore until the session is over. However it ends, what was learned is saved before anything is raised."""
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"The number of workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    signals: list[int] = []
    driving = False

    def on_signal(number: int) -> None:
        if not driving:  # a world may hang as it opens or closes, and there is nothing to tear then
            raise stop_for(number)
        signals.append(number)
        session.abort()

    def tick() -> None:
        files.tick(session)
        on_tick()

    with stop_signals(on_signal), contextlib.ExitStack() as stack:
        drive = _prepare(session, target, workers, tick, notify, stack)
        driving = True
        try:
            with files.keeping(session):
                drive()
        finally:
            driving = False
    if signals:
        raise stop_for(signals[0])


def _prepare(
    session: Session,
    target: Target,
    workers: int,
    tick: Callable[[], None],
    notify: Callable[[str], None],
    stack: contextlib.ExitStack,
) -> Callable[[], None]:
    """Open the target, with its closing on the stack, and return what drives it."""
    timeout = target.answer_seconds
    if target.is_in_memory and workers == 1:
        environment = target.open_environment()
        stack.enter_context(closing(environment))
        return lambda: run_watched(InMemoryDriver(session, environment, tick), session, timeout)

    dialogue = target.dialogues(session)
    transport = stack.enter_context(contextlib.closing(target.open_transport(notify)))
    if workers == 1:
        from histree.run.blocking import drive

        return lambda: drive(dialogue(), transport, tick)

    from histree.run.trio_driver import drive_all

    return lambda: drive_all([dialogue() for _ in range(workers)], transport, tick)
