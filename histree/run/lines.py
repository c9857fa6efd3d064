"""Explores a program that knows nothing of msgpack: an action a line in, a response a line out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, RESET, Label, Mark, quoted
from histree.protocol.errors import ProtocolError
from histree.protocol.framing import MAX_MESSAGE_BYTES
from histree.protocol.messages import Hello
from histree.protocol.timeouts import DEFAULT_TIMEOUT, timed_out
from histree.run.conversation import Dialogue
from histree.run.session import STOP, Session

# A greeting looks just like an answer, until the true answer follows it. So a run's first line is held this long.
SETTLE_SECONDS: Final = 0.3
_RESTART_SECONDS: Final = 0.2


@dataclass(frozen=True)
class Lines:
    """How to speak to the program. It prints `greeting` lines unasked, of which the last is its first response."""

    actions: Sequence[str]
    greeting: int = 0

    def __post_init__(self) -> None:
        for action in self.actions:
            if not isinstance(action, str) or "\n" in action or "\r" in action:
                raise InputError(f"{quoted(action)} cannot be sent as a line. Give each action as one line of text.")
        try:
            Hello(tuple(self.actions))
        except ProtocolError as error:
            raise InputError(f"--actions {error.deed}") from None


class LineDialogue(Dialogue):
    """Each life of the program is one episode: to reset it is to start it again."""

    def __init__(self, session: Session, lines: Lines, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        super().__init__(session, timeout)
        self._greeting = lines.greeting
        self._worker = session.join(Hello(tuple(lines.actions), resettable=True))
        self._buffer = bytearray()
        self._lines: list[bytes] = []
        self._action: str | None = None  # None during the greeting
        self._answers = 0  # in this life
        self._settled = False
        self._restart = False
        self._ended = False

    def begin(self) -> bytes:
        self._buffer.clear()
        self._lines.clear()
        self._action = self._asked_at = None
        self._answers = 0
        self.finished = self._restart = self._ended = False
        if self.session.over:
            self.finished = True
        elif not self._greeting:
            return self._start(NOTHING)
        return b""

    def receive(self, data: bytes, early: bool = False) -> bytes:
        if self.finished:
            return b""
        if not data:
            return self._end()
        self._buffer += data
        if len(self._buffer) > MAX_MESSAGE_BYTES:
            raise ProtocolError("size", f"wrote a line over the size limit of {MAX_MESSAGE_BYTES // 2**20} MiB.")
        if b"\n" not in data:
            return b""
        *whole, self._buffer = self._buffer.split(b"\n")
        self._lines += map(bytes, whole)
        self._asked_at = None
        due = self._greeting if self._action is None else 1
        if len(self._lines) > due or early:
            raise self._surplus(early)
        if len(self._lines) < due:
            return b""
        if self._action is None:
            return self._start(self._take_line())
        return self._answer() if self._settled else b""

    def tick(self, now: float) -> bytes:
        if self.finished or self._action is None or not self._lines or self._asked_at is None:
            return super().tick(now)
        return self._answer() if now - self._asked_at >= SETTLE_SECONDS else b""

    def goes_on(self, exit_status: int | None) -> bool:
        """A program that has answered and then ends cleanly, like a game that is over, has ended its episode."""
        if self._ended and (exit_status != 0 or not self._answers):
            awaited = "its greeting" if self._action is None else f"answering {quoted(self._action)}"
            raise ProtocolError("closed", f"ended before {awaited}.")
        return (self._restart or self._ended) and not self.session.over

    def _start(self, first: Label | Mark) -> bytes:
        self._worker.started(first)
        return self._request()

    def _answer(self) -> bytes:
        self._settled = True
        self._answers += 1
        self._worker.answered(self._action, self._take_line())
        return self._request()

    def _take_line(self) -> str | bytes:
        line = self._lines[-1].removesuffix(b"\r")
        self._lines.clear()
        try:
            return line.decode()
        except UnicodeDecodeError:
            return line

    def _request(self) -> bytes:
        request = self._worker.request()
        self._asked_at = None
        if request is RESET or request is STOP:
            self.finished = True
            self._restart = request is RESET
            self.exit_seconds = _RESTART_SECONDS if self._restart else Dialogue.exit_seconds
            return b""
        self._action = request
        return f"{request}\n".encode()

    def _end(self) -> bytes:
        if self._action is not None and self._lines:
            self._answer()
        if not self.finished:
            if self._action is not None:
                self._worker.unanswered()
            self.finished = self._ended = True
        return b""

    def _surplus(self, early: bool) -> ProtocolError:
        wrote = quoted([line.decode(errors="replace") for line in self._lines[:7]])
        if self._action is None:
            return ProtocolError("unasked", f"began with {wrote}, which is more lines than --greeting says.")
        deed = f"wrote {wrote} before it had read" if early else f"answered twice: it wrote {wrote} for"
        return ProtocolError(
            "unasked",
            f"{deed} the action {quoted(self._action)}. It must answer each action with one line. "
            "If it prints N lines as it starts, give --greeting N.",
        )

    def _overdue(self) -> ProtocolError:
        awaited = "greeting" if self._action is None else f"answer to the action {quoted(self._action)}"
        return timed_out(awaited, self._timeout, "It must read each line as it comes, and answer with a whole line.")
