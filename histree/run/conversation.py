"""The learner's side of one connection, from bytes to bytes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Final

from histree.engine.words.labels import RESET, Label, quoted
from histree.protocol.connection import Connection
from histree.protocol.errors import ProtocolError, RemoteProtocolError, Side
from histree.protocol.messages import Act, Bye, Error, Hello, Message, Ready, Reset, Respond
from histree.protocol.states import State
from histree.protocol.timeouts import ABORT_SECONDS, DEFAULT_TIMEOUT, QUIET_SECONDS, checked_timeout, timed_out
from histree.run.session import STOP, Session, Worker

_PLAIN_RESET: Final = Reset()  # one object, which a connection encodes only once


class Dialogue(ABC):
    """What a driver drives. It sends what `begin`, `receive` and `tick` return, until `finished`.

    Where replies bear no number, a second one passes for the next answer, and every later step is askew. That shows
    only when no request is out. So before a save, and at the end, the next request is held for a quiet spell.
    """

    _worker: Worker
    exit_seconds = 2.0  # how long the environment gets to leave by itself, once it is finished
    patience = math.inf  # after this long with nothing to read, or sooner, the driver calls `lull`

    def __init__(self, session: Session, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        self.session = session
        self.finished = False
        self._timeout = checked_timeout(timeout)
        self._asked_at: float | None = None  # None until the first tick after a request
        self._holding = False
        self._is_last = False  # whether the request that is held would end the stream
        self._slowest = 0.0  # the longest wait for an answer since the last quiet spell

    def begin(self) -> bytes:
        """What to send on a new connection."""
        return b""

    @abstractmethod
    def receive(self, data: bytes, early: bool = False) -> bytes:
        """Take bytes cut anywhere, or b"" for the end of the stream, and return what to send.

        `early` says that they came before the environment had read our request, which a pipe can tell.
        """

    def lull(self, seconds: float, unread: bool) -> bytes:
        """Take a time in which nothing came, and return what to send. `unread` is as `early`."""
        return b""

    def tick(self, now: float) -> bytes:
        """Take the time, on any steady clock, and raise if an answer is overdue."""
        if self._asked_at is None:
            self._asked_at = now
        waited = now - self._asked_at
        if self.finished:
            return b""
        if self._holding:
            if waited >= min(self._quiet_seconds, ABORT_SECONDS if self.session.aborted else math.inf):
                self._worker.in_doubt, self._slowest = False, 0.0
            return self._go_on(self._is_last)
        self._slowest = max(self._slowest, waited)
        if waited >= self._timeout:
            raise self._overdue()
        if self.session.aborted and waited >= ABORT_SECONDS:
            self.finished = True
            self.exit_seconds = 0
        return b""

    def farewell(self, error: Exception) -> bytes:
        """What to tell the environment, if it still listens, about a failure."""
        return b""

    def goes_on(self, exit_status: int | None) -> bool:
        """Whether the program should be started again, now that it has ended."""
        return False

    @property
    def _quiet_seconds(self) -> float:
        return QUIET_SECONDS + 2 * self._slowest

    def _go_on(self, is_last: bool = False) -> bytes:
        """The next request, unless it must wait."""
        session = self.session
        self._is_last = is_last
        self._holding = (session.settling and not session.aborted) or (
            session.settles and self._worker.in_doubt and (is_last or session.over)
        )
        if self._holding:
            return b""
        self._asked_at = None
        return self._request()

    def _note_surplus(self) -> None:
        """The environment has answered twice, at some time since its steps were last known to be sound."""
        if self._worker.in_doubt:
            self.session.askew = True

    @abstractmethod
    def _request(self) -> bytes: ...

    @abstractmethod
    def _overdue(self) -> ProtocolError: ...


class Conversation(Dialogue):
    """Explores an environment that speaks the wire protocol.

    Once it is finished, `receive` still takes what remains of the stream, and raises if that holds one answer too many.
    """

    def __init__(self, session: Session, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        super().__init__(session, timeout)
        self._connection = Connection(Side.LEARNER, numbering=True)
        self._acts: dict[Label, Act] = {}
        self._action: Label = None
        self._step_is_out = False

    def receive(self, data: bytes, early: bool = False) -> bytes:
        if self.finished:
            self._check_remainder(data)
            return b""
        if self._holding and not data:  # it owes nothing, and the end of the stream will be read again
            self._worker.in_doubt = self._holding = False
            return self._request()
        self._holding = False
        try:
            if not early and (known := self._connection.recognise(data)) is not None:
                self._take(known)
            else:
                for message in self._connection.receive(data):
                    if early and isinstance(message, Ready | Respond):
                        raise ProtocolError("unasked", "answered twice: a reply came before it had read the request.")
                    self._take(message)
                # The start of a further message must be seen out first, or it would pass for the next answer.
                if self.finished or self._connection.in_mid_message:
                    return b""
            self._asked_at = None
            return self._go_on(self._connection.state is State.CLOSED)
        except ProtocolError as error:
            self.finished = True
            if error.code in ("unasked", "order") and self._acts:
                self._note_surplus()
            raise RemoteProtocolError(error.code, error.deed, Side.ENVIRONMENT) from None

    def farewell(self, error: Exception) -> bytes:
        if not isinstance(error, ProtocolError):
            return self._connection.send(Error("learner", "The learner cannot go on."))
        return b"" if error.code == "reported" else self._connection.send(Error(error.code, str(error)))

    def _take(self, message: Message) -> None:
        if isinstance(message, Respond):
            self._worker.in_doubt = not self._connection.numbered
            self._worker.answered(self._action, message.response, message.done, message.allowed)
        elif isinstance(message, Ready):
            self._worker.in_doubt = False  # a respond that was left over would have come first
            self._worker.started(message.response, message.allowed)
        elif isinstance(message, Hello):
            self._worker = self.session.join(message)
            self._acts = {action: Act(action) for action in message.actions}
            self._slowest = 0.0
        elif isinstance(message, Bye):
            self._take_leave(message)
        self._step_is_out = False

    def _take_leave(self, bye: Bye) -> None:
        reason = f": {quoted(bye.reason)}." if bye.reason else "."
        if self._connection.hello is None:
            raise ProtocolError("closed", f"said bye before hello{reason}")
        self._worker.in_doubt = False
        if self._step_is_out:
            self._worker.unanswered()
        if not self.session.over:
            self.session.departure = f"said bye{reason}"
        self.finished = True

    def _request(self) -> bytes:
        request = self._worker.request()
        if request is RESET:
            seed = self._worker.take_seed()
            return self._connection.send(_PLAIN_RESET if seed is None else Reset(seed))
        if request is STOP:
            self.finished = True
            return b"" if self._connection.state is State.CLOSED else self._connection.send(Bye())
        self._action = request
        self._step_is_out = True
        return self._connection.send(self._acts[request])

    def _check_remainder(self, data: bytes) -> None:
        """A reply that came twice may show only now. Other noise can do no more harm."""
        if self._connection.state is not State.CLOSED:
            return
        try:
            list(self._connection.receive(data))
        except ProtocolError as error:
            if error.code == "unasked":
                self._note_surplus()
                raise

    def _overdue(self) -> ProtocolError:
        self.finished = True
        if self._connection.in_mid_message:
            return timed_out("end to a message that it had begun", self._timeout)
        flush = "It must flush its output after each message."
        if self._connection.state is State.HELLO:
            lines = "The environment speaks first; for a program that reads and writes lines, use --lines."
            return timed_out("hello", self._timeout, f"{flush} {lines}")
        if self._connection.state is State.RESETTING:
            return timed_out("answer to reset", self._timeout, flush)
        return timed_out(f"answer to the action {quoted(self._action)}", self._timeout, flush)
