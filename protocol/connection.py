"""One end of the wire: takes bytes and gives messages, takes messages and gives bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from histree.engine.words.labels import NOTHING, Label, quoted
from histree.protocol.errors import LocalProtocolError, ProtocolError, RemoteProtocolError, Side
from histree.protocol.framing import Framer, pack, unpack
from histree.protocol.messages import Act, Error, Hello, Message, Ready, Reset, Respond, from_map, to_map
from histree.protocol.numbering import KEY, Numbering
from histree.protocol.states import State, next_state

# Alphabets are discrete, so the same few messages recur. Each is decoded, checked and looked up in the table once.
REMEMBERED_MESSAGES: Final = 16_384
_REMEMBERED_BYTES: Final = 512
_REQUESTS: Final = (Act, Reset)
_REPLIES: Final = (Respond, Ready)


class Connection:
    """Holds both sides to the state table and to the alphabets of `hello`. A failure is for good.

    A learner's end that is `numbering` offers a number with its requests. An environment's end always echoes one.
    """

    def __init__(self, side: Side, numbering: bool = False) -> None:
        self.side = side
        self._peer = side.peer
        self.state = State.HELLO
        self.hello: Hello | None = None
        self._actions: frozenset[Label] = frozenset()
        self._responses: frozenset[Label] | None = None
        self._framer = Framer()
        self._failure: ProtocolError | None = None
        self._numbering = Numbering(numbering and side is Side.LEARNER)
        self._received: dict[bytes, tuple[State, Message, State]] = {}
        self._received_heads: dict[bytes, tuple[State, Message, State]] = {}  # numbered messages, less their numbers
        self._sent: dict[int, tuple[State, bytes, State, Message]] = {}  # by id, which holding the message keeps valid

    @property
    def in_mid_message(self) -> bool:
        return bool(self._framer.buffer)

    @property
    def numbered(self) -> bool:
        """Whether the environment echoes numbers, so that no reply can pass for the answer to another request."""
        return self._numbering.echoed

    def send(self, message: Message) -> bytes:
        """The bytes of a message that is ours to send now. After a failure, only `Error` is."""
        known = self._sent.get(id(message))
        if known is not None and known[0] is self.state:
            self.state = known[2]
            return self._stamped(message, known[1]) if self._numbering.tail else known[1]
        if self.state is State.FAILED and not isinstance(message, Error):
            raise LocalProtocolError("order", "used a connection that had failed.", self.side)
        before = self.state
        try:
            self._advance(self.side, message)
            frame = pack(to_map(message))
        except ProtocolError as error:
            raise self._fail(LocalProtocolError(error.code, error.deed, self.side)) from None
        if len(self._sent) < REMEMBERED_MESSAGES and len(frame) <= _REMEMBERED_BYTES:
            self._sent[id(message)] = (before, frame, self.state, message)
        return self._stamped(message, frame)

    def _stamped(self, message: Message, frame: bytes) -> bytes:
        if isinstance(message, _REQUESTS):
            return self._numbering.stamped(frame)
        if isinstance(message, _REPLIES):
            frame = self._numbering.stamped(frame)
            self._numbering.advance()
        return frame

    def receive(self, data: bytes) -> Iterator[Message]:
        """Take bytes cut anywhere, or b"" for the end of the stream, and give the messages that they complete.

        Each is checked as it is taken from the iterator, so those before a fault are not lost.
        """
        self._framer.buffer += data
        return self._messages(ended=not data)

    def recognise(self, data: bytes) -> Message | None:
        """A short cut past `receive`: if `data` is just one message, met before in this state, take it."""
        if tail := self._numbering.tail:
            known = self._received_heads.get(data[: -len(tail)]) if data.endswith(tail) else None
        else:
            known = self._received.get(data)
        if known is None or known[0] is not self.state or self._framer.buffer:
            return None
        if tail and self.side is Side.LEARNER:
            self._numbering.advance()
        self.state = known[2]
        return known[1]

    def _messages(self, ended: bool) -> Iterator[Message]:
        if self.state is State.FAILED:
            raise self._failure or RemoteProtocolError("order", "went on after an error.", self._peer)
        try:
            while (frame := self._framer.next_frame()) is not None:
                yield self._accept(frame)
            if ended:
                self._end()
        except ProtocolError as error:
            raise self._fail(RemoteProtocolError(error.code, error.deed, self._peer)) from None

    def _accept(self, frame: bytes) -> Message:
        entries = unpack(frame)
        message = from_map(entries)
        if isinstance(message, Error):
            raise ProtocolError("reported", f"reported an error ({quoted(message.code)}): {message.message[:2000]}")
        before = self.state
        self._advance(self._peer, message)
        if isinstance(message, _REQUESTS):
            self._numbering.take_request(entries)
        elif isinstance(message, _REPLIES):
            self._numbering.take_reply(entries)
        tail = self._numbering.tail
        memory = self._received_heads if tail else self._received
        ends_in_tail = not tail or (frame.endswith(tail) and next(reversed(entries)) == KEY)
        if ends_in_tail and len(memory) < REMEMBERED_MESSAGES and len(frame) <= _REMEMBERED_BYTES:
            memory[frame.removesuffix(tail)] = (before, message, self.state)
        if isinstance(message, _REPLIES):
            self._numbering.advance()
        return message

    def _end(self) -> None:
        if self._framer.buffer:
            raise ProtocolError(
                "truncated",
                f"closed the connection in the middle of a message, after {len(self._framer.buffer)} bytes.",
            )
        between_requests = self.state in (State.NEEDS_RESET, State.IDLE) and self.side is Side.ENVIRONMENT
        if self.state is not State.CLOSED and not between_requests:
            when = {State.HELLO: "before hello", State.RESETTING: "during a reset", State.ACTING: "during a step"}
            raise ProtocolError("closed", f"closed the connection {when.get(self.state, 'without bye')}.")
        self.state = State.CLOSED

    def _advance(self, sender: Side, message: Message) -> None:
        following = next_state(self.state, sender, message, self.hello is not None and self.hello.resettable)
        if isinstance(message, (Respond, Ready)):
            response = message.response
            if self._responses is not None and response is not NOTHING and response not in self._responses:
                raise _outside_alphabet(response)
            if message.allowed:
                self._check_actions(message.allowed, "allowed", "allowed")
        elif isinstance(message, Act):
            self._check_actions([message.action], "sent", "action")
        elif isinstance(message, Hello):
            self.hello = message
            self._actions = frozenset(message.actions)
            self._responses = None if message.responses is None else frozenset(message.responses)
        self.state = following

    def _check_actions(self, actions: Sequence[Label], verb: str, code: str) -> None:
        for action in actions:
            if action not in self._actions:
                raise ProtocolError(code, f"{verb} the action {quoted(action)}, which is not among those declared.")

    def _fail(self, error: ProtocolError) -> ProtocolError:
        self.state = State.FAILED
        self._failure = error
        return error


def _outside_alphabet(response: object) -> ProtocolError:
    return ProtocolError(
        "response",
        f"gave the response {quoted(response)}, which is outside its alphabet. "
        "Add it to responses, or declare none, for an open alphabet.",
    )
