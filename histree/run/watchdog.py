"""The timeout of an environment in this process."""

from __future__ import annotations

import signal
import threading
from time import monotonic

from histree.adapters.interrupts import handling
from histree.protocol.timeouts import ABORT_SECONDS, TICK_SECONDS, timed_out
from histree.run.in_memory import InMemoryDriver
from histree.run.session import Session


class _Abandoned(BaseException):
    """Unwinds an environment that does not return, past its own `except Exception`."""


def run_watched(driver: InMemoryDriver, session: Session, timeout: float) -> None:
    """Run an in-memory driver, and break into a call that outlasts the timeout, or the patience of an aborted run."""
    if not hasattr(signal, "SIGURG") or threading.current_thread() is not threading.main_thread():
        return driver.run()

    def overdue() -> bool:
        return monotonic() - driver.waiting_since > (ABORT_SECONDS if session.aborted else timeout)

    def break_in(_number: int) -> None:
        if overdue() and not ended.is_set():
            raise _Abandoned

    def watch(main: int) -> None:
        suspect = False  # seen twice, so that a process that was only suspended gets time to go on
        while not ended.wait(2 * TICK_SECONDS):
            if suspect and overdue():
                signal.pthread_kill(main, signal.SIGURG)  # harmless if it comes late: by default it is ignored
            suspect = overdue()

    ended = threading.Event()
    watchdog = threading.Thread(target=watch, args=(threading.get_ident(),), daemon=True)
    with handling(signal.SIGURG, break_in):
        watchdog.start()
        try:
            driver.run()
        except _Abandoned:
            if not session.aborted:
                raise timed_out("answer", timeout) from None
        finally:
            ended.set()
            watchdog.join()
