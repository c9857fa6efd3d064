"""Environments that are programs, spoken to over standard input and output."""

from __future__ import annotations

import fcntl
import os
import shlex
import signal
import subprocess
import termios
import tty
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic, sleep
from typing import Final

from histree.adapters.transports.links import Link
from histree.engine.errors import InputError
from histree.protocol.errors import ProtocolError

_EXIT_SECONDS: Final = 0.5  # to end by itself, once its input is closed
_TERMINATE_SECONDS: Final = 1.0  # between SIGTERM and SIGKILL


class Command:
    """Starts a program for each link. Its standard error is ours, or with `stderr` part of its output.

    With `line_buffered` its output is a terminal, since most programs hold back what they print to a pipe.
    """

    def __init__(
        self, arguments: Sequence[str], *, line_buffered: bool = False, stderr: bool = False, name: str | None = None
    ) -> None:
        self._stderr = subprocess.STDOUT if stderr else None
        self._arguments = [os.fspath(argument) for argument in arguments]
        self._line_buffered = line_buffered
        whole = shlex.join(self._arguments)
        self._name = name or (whole if len(whole) <= 100 and "\n" not in whole else self._arguments[0])

    def open(self, give_up: Callable[[], bool]) -> Link:
        reader, output = os.openpty() if self._line_buffered else os.pipe()
        variables = None
        if self._line_buffered:
            tty.setraw(output)
            variables = os.environ | {"TERM": "dumb", "NO_COLOR": "1"}
        try:
            # In a session of its own, Ctrl-C reaches it only through us, and its descendants can be signalled with it.
            process = subprocess.Popen(
                self._arguments,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=self._stderr,
                bufsize=0,
                env=variables,
                start_new_session=True,
            )
        except OSError as error:
            os.close(reader)
            raise InputError(
                f"Cannot run {self._arguments[0]}: {error.strerror}. After -- comes a program and its arguments, "
                "such as: -- python sim.py"
            ) from None
        finally:
            os.close(output)
        return ProcessLink(self._name, process, reader)

    def close(self) -> None:
        """Each link ends its own process."""


class ProcessLink(Link):
    def __init__(self, name: str, process: subprocess.Popen[bytes], reader: int) -> None:
        assert process.stdin is not None
        super().__init__(name, reader, process.stdin.fileno())
        self._process = process
        self._input = process.stdin
        self._unread = array("i", [0])

    def request_is_unread(self) -> bool:
        fcntl.ioctl(self.writer, termios.FIONREAD, self._unread)
        # A program that reads by characters may answer before it has read the newline.
        return self._unread[0] > 1 or self.is_deaf

    def has_died(self) -> bool:
        return self._process.poll() is not None and not self.readable(0)  # a descendant may hold the pipe open

    def end_output(self) -> None:
        self._input.close()

    def close(self) -> None:
        self.end_output()
        with suppress(subprocess.TimeoutExpired):
            self.exit_status = self._process.wait(_EXIT_SECONDS)
        if self._signal_group(signal.SIGTERM):
            deadline = monotonic() + _TERMINATE_SECONDS
            while monotonic() < deadline and (self._process.poll() is None or self._signal_group(0)):
                sleep(0.005)
            self._signal_group(signal.SIGKILL)
        self._process.wait()
        os.close(self.reader)

    def blame(self, error: ProtocolError) -> None:
        super().blame(error)
        if self.exit_status is not None and (self.exit_status or error.code in ("closed", "truncated")):
            error.deed += ("\n" if "\n" in error.deed or error.code == "reported" else " ") + self.ending()

    def ending(self) -> str:
        if self.exit_status is None or self.exit_status >= 0:
            return f"It ended with exit status {self.exit_status}."
        number = -self.exit_status
        name = signal.Signals(number).name if number in list(signal.Signals) else "unnamed"
        return f"It was killed by signal {number} ({name})."

    def _signal_group(self, number: int) -> bool:
        """Signal the program and its descendants, and say whether there were any."""
        try:
            os.killpg(self._process.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True
