"""The environment's side of one connection, from bytes to bytes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from histree.adapters.environment import Environment, Step
from histree.adapters.hosting import Host, failure
from histree.engine.errors import HistreeError
from histree.engine.labels import quoted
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
        self._replies: dict[tuple[Any, ...], Respond] = {}  # the connection encodes a message that it has met only once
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
            return self._connection.send(self._respond(outcome))
        if isinstance(request, Reset):
            first = self._host.reset(request.seed)
            return self._connection.send(Ready(first.response, _allowed(first)))
        return b""

    def _respond(self, outcome: Any) -> Respond:
        if isinstance(outcome, Step):
            parts = (outcome.response, bool(outcome.done), _allowed(outcome))
        else:
            parts = (outcome, False, None)
        try:
            return self._replies[parts]
        except (KeyError, TypeError):
            reply = Respond(*parts)
        if len(self._replies) < REMEMBERED_MESSAGES:
            return self._replies.setdefault((reply.response, reply.done, reply.allowed), reply)
        return reply


def _allowed(step: Step) -> Any:
    """Any collection of actions, as a tuple. Anything else is left for the message to refuse."""
    allowed = step.allowed
    return tuple(allowed) if allowed is not None and isinstance(allowed, Iterable) else allowed
