"""A learner's end of the wire that needs no learner, for the tests and the fuzzer."""

from histree.protocol.connection import Connection
from histree.protocol.errors import Side
from histree.protocol.messages import Act, Reset
from histree.protocol.states import State


def decode(chunks, seen=None):
    """Feed a learner that sends a request whenever the turn is its own. `seen` keeps what came before an error."""
    connection, seen = Connection(Side.LEARNER), [] if seen is None else seen
    for chunk in chunks:
        for message in connection.receive(chunk):
            seen.append(message)
            if connection.state is State.NEEDS_RESET:
                connection.send(Reset())
            elif connection.state is State.IDLE:
                connection.send(Act(connection.hello.actions[0]))
    return seen
