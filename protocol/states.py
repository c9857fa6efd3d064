"""The one table that says who may send what, and when. Both sides follow it."""

from __future__ import annotations

from enum import StrEnum
from typing import Final

from histree.protocol.errors import ProtocolError, Side
from histree.protocol.messages import Act, Bye, Error, Hello, Message, Ready, Reset, Respond, type_name


class State(StrEnum):
    HELLO = "hello"
    NEEDS_RESET = "needs reset"
    RESETTING = "resetting"
    IDLE = "idle"
    ACTING = "acting"
    CLOSED = "closed"
    FAILED = "failed"


# Either side may also send bye or error at any time.
TRANSITIONS: Final[dict[tuple[State, type[Message]], tuple[Side, State]]] = {
    (State.HELLO, Hello): (Side.ENVIRONMENT, State.NEEDS_RESET),
    (State.NEEDS_RESET, Reset): (Side.LEARNER, State.RESETTING),
    (State.RESETTING, Ready): (Side.ENVIRONMENT, State.IDLE),
    (State.IDLE, Reset): (Side.LEARNER, State.RESETTING),  # if resettable
    (State.IDLE, Act): (Side.LEARNER, State.ACTING),
    (State.ACTING, Respond): (Side.ENVIRONMENT, State.IDLE),  # unless done
}


def next_state(state: State, sender: Side, message: Message, resettable: bool) -> State:
    """The state after a message, which must be in its turn."""
    speaker, following = TRANSITIONS.get((state, type(message)), (None, state))
    if speaker is not sender:
        if isinstance(message, Bye | Error):
            return State.CLOSED if isinstance(message, Bye) else State.FAILED
        raise _out_of_turn(state, sender, message)
    if isinstance(message, Reset) and state is State.IDLE and not resettable:
        raise ProtocolError("order", "sent a second reset, but hello did not say resettable.")
    if isinstance(message, Respond) and message.done:
        return State.NEEDS_RESET if resettable else State.CLOSED
    return following


def _out_of_turn(state: State, sender: Side, message: Message) -> ProtocolError:
    due = [kind.__name__.lower() for (at, kind), (side, _) in TRANSITIONS.items() if at is state and side is sender]
    name = type_name(message)
    is_reply = sender is Side.ENVIRONMENT and isinstance(message, Ready | Respond)
    if due:
        guess = " It may have answered twice." if is_reply and state is not State.HELLO else ""
        return ProtocolError("order", f"sent {name} where {' or '.join(due)} was expected.{guess}")
    if is_reply:
        return ProtocolError(
            "unasked", f"answered twice: it sent {name} when no request was waiting. Each request gets one reply."
        )
    return ProtocolError("order", f"sent {name} out of turn, in the state '{state}'.")
