"""How long an environment is waited for. Whoever waits reads the clock."""

from __future__ import annotations

import math
from typing import Final

from histree.engine.errors import InputError
from histree.protocol.errors import RemoteProtocolError, Side

DEFAULT_TIMEOUT: Final = 30.0
TICK_SECONDS: Final = 0.05  # how often a driver tells the time
QUIET_SECONDS: Final = 0.1  # the least silence which shows that no further reply is on its way
ABORT_SECONDS: Final = 1.0  # how long an aborted run still waits for an answer


def checked_timeout(timeout: float | None) -> float:
    if timeout is not None and not timeout > 0:
        raise InputError(f"The timeout must be more than 0 seconds, not {timeout}.")
    return math.inf if timeout is None else timeout


def timed_out(awaited: str, timeout: float, advice: str = "") -> RemoteProtocolError:
    deed = f"timed out: no {awaited} came within {timeout:g} s. If it is only slow, raise --timeout. {advice}"
    return RemoteProtocolError("timeout", deed.rstrip(), Side.ENVIRONMENT)
