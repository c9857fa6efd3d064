"""Signals. A run stops between steps, since an exception in the middle of one could tear the learner's update."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def stop_signals(on_signal: Callable[[int], None]) -> Iterator[None]:
    """Hand Ctrl-C, SIGTERM and SIGHUP to a function. A host's own handlers, and nohup, are left alone."""
    with ExitStack() as stack:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            # A shell script starts its background jobs with SIGINT ignored, and may still mean to stop one with it.
            unclaimed = (signal.SIG_DFL, signal.default_int_handler, *([signal.SIG_IGN] if name == "SIGINT" else []))
            if number is not None and signal.getsignal(number) in unclaimed:
                stack.enter_context(handling(number, on_signal))
        yield


def stop_for(number: int) -> BaseException:
    """What a signal would have done, as an exception to raise once everything is saved and closed."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)


class _Signalled(BaseException):
    """Not SystemExit, which from inside a step counts as the environment's failure."""


class Unwinding:
    """A signal breaks in at once, as into a wait for input, except where it is held off."""

    def __init__(self) -> None:
        self._held = False
        self._signal: int | None = None

    def on_signal(self, number: int) -> None:
        self._signal = number
        if not self._held:
            raise _Signalled(number)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Around an update of a learner."""
        self._held = True
        try:
            yield
        finally:
            self._held = False
        if self._signal is not None:
            raise _Signalled(self._signal)


@contextmanager
def unwinding_on_signals() -> Iterator[Unwinding]:
    """Let a signal raise, so that files, sockets and processes are cleaned up."""
    unwinding = Unwinding()
    try:
        with stop_signals(unwinding.on_signal):
            yield unwinding
    except _Signalled as signalled:
        raise stop_for(signalled.args[0]) from None


@contextmanager
def handling(number: int, handler: Callable[[int], None]) -> Iterator[None]:
    """Hand one signal to a function, where this thread may."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous: Any = signal.signal(number, lambda number, _frame: handler(number))
    try:
        yield
    finally:
        signal.signal(number, signal.SIG_DFL if previous is None else previous)
