"""Breaches of the wire protocol, and whose fault they are."""

from __future__ import annotations

from enum import StrEnum

from histree.engine.errors import EnvironmentFailure


class Side(StrEnum):
    """One end of a connection."""

    LEARNER = "learner"
    ENVIRONMENT = "environment"

    @property
    def peer(self) -> Side:
        return Side.LEARNER if self is Side.ENVIRONMENT else Side.ENVIRONMENT


class ProtocolError(EnvironmentFailure):
    """A rule was broken. `code` names it, as in an `error` message, and `side` says who broke it.

    `deed` completes a sentence about that side, and whoever knows its name may set `subject`.
    """

    def __init__(self, code: str, deed: str, side: Side | None = None) -> None:
        super().__init__(code, deed, side)
        self.code = code
        self.deed = deed
        self.side = side
        self.subject = f"The {side.value if side else 'environment'}"

    def __str__(self) -> str:
        return f"{self.subject} {self.deed}"


class LocalProtocolError(ProtocolError):
    """We tried to send something that the protocol forbids."""


class RemoteProtocolError(ProtocolError):
    """The peer broke the protocol, hung, left, or reported its own failure."""
