"""The environment's side of one connection, from bytes to bytes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from histree.adapters.environment import Environment, Step
from histree.adapters.hosting import Host, failure
from histree.engine.errors import HistreeError
from histree.engine.words.labels import quoted
from histree.protocol.connection import REMEMBERED_MESSAGES, Connection
from histree.protocol.errors import ProtocolError, Side
from histree.protocol.messages import Act, Error, Message, Ready, Reset, Respond
from histree.protocol.states import State


class Responder:
    """Answers a learner's requests from an in-memory environment. Send what `begin` and `receive` return.

    A failure on either side is not raised: it is answered with `error`, and kept in `failure`.
    """

    def __init__(self, environment: Environment) -> None:
        self._host = Host(environment)
        self._connection = Connection(Side.ENVIRONMENT)
        self._replies: dict[tuple[Any, ...], Message] = {}  # the connection encodes a message that it has met only once
        self.finished = False
        self.failure: HistreeError | None = None

    def begin(self) -> bytes:
        return self._connection.send(self._host.hello)

    def receive(self, data: bytes) -> bytes:
        """Take bytes cut anywhere, or b"" for the end of the stream, and return what to send."""
        reply = b""
        try:
            if (known := self._connection.recognise(data)) is not None:
                reply = self._answer(known)
            else:
                for message in self._connection.receive(data):
                    reply += self._answer(message)
        except HistreeError as error:
            self.finished = True
            self.failure = error
            code = error.code if isinstance(error, ProtocolError) else "environment"
            return reply if code == "reported" else reply + self._connection.send(Error(code, str(error)))
        self.finished = self._connection.state is State.CLOSED
        return reply

    def _answer(self, request: Message) -> bytes:
        if isinstance(request, Act):
            try:
                outcome = self._host.step(self._host.own_actions[request.action])
            except (Exception, SystemExit) as error:
                raise failure(error, f"step({quoted(request.action)})") from error
            if isinstance(outcome, Step):
                return self._reply((Respond, outcome.response, bool(outcome.done), _allowed(outcome)))
            return self._reply((Respond, outcome))
        if isinstance(request, Reset):
            first = self._host.reset(request.seed)
            return self._reply((Ready, first.response, _allowed(first)))
        return b""

    def _reply(self, parts: tuple[Any, ...]) -> bytes:
        """Send a message, given as its class and its fields."""
        try:
            reply = self._replies[parts]
        except (KeyError, TypeError):
            reply = parts[0](*parts[1:])
            if len(self._replies) < REMEMBERED_MESSAGES:
                # Kept under its labels, since the environment's own objects may be unhashable, or change.
                labels = [getattr(reply, name) for name in reply.__match_args__[: len(parts) - 1]]
                reply = self._replies.setdefault((parts[0], *labels), reply)
        return self._connection.send(reply)


def _allowed(step: Step) -> Any:
    """Any collection of actions, as a tuple. Anything else is left for the message to refuse."""
    allowed = step.allowed
    return tuple(allowed) if allowed is not None and isinstance(allowed, Iterable) else allowed
