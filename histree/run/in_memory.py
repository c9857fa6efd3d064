"""Runs a session on an environment in this process."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import monotonic

from histree.adapters.environment import Environment, Step
from histree.adapters.hosting import Host, failure
from histree.engine.words.labels import RESET, quoted
from histree.protocol.timeouts import TICK_SECONDS
from histree.run.session import STOP, Session


class InMemoryDriver:
    """Calls the environment with each of the session's requests. `tick` is called between steps, now and then."""

    def __init__(self, session: Session, environment: Environment, tick: Callable[[], object] | None = None) -> None:
        self._host = Host(environment)
        self._worker = session.join(self._host.hello)
        self._tick = tick or (lambda: session.tick(monotonic()))
        self.waiting_since = math.inf  # finite while the environment runs, which is when it is safe to interrupt

    def run(self) -> None:
        """Go on until the session stops. After raising its `steps`, a second call goes on in the same episode."""
        request, answered = self._worker.request, self._worker.answered
        step, own_actions, never = self._host.step, self._host.own_actions, math.inf
        tick_at = 0.0
        while True:
            now = monotonic()
            if now >= tick_at:
                self._tick()
                now = monotonic()
                tick_at = now + TICK_SECONDS
            action = request()
            if action is STOP:
                return
            if action is RESET:
                self._reset()
                continue
            self.waiting_since = now
            try:
                outcome = step(own_actions[action])
            except (Exception, SystemExit) as error:
                raise failure(error, f"step({quoted(action)})") from error
            self.waiting_since = never
            if isinstance(outcome, Step):
                answered(action, outcome.response, outcome.done, outcome.allowed)
            else:
                answered(action, outcome)

    def _reset(self) -> None:
        self.waiting_since = monotonic()
        first = self._host.reset(self._worker.take_seed())
        self.waiting_since = math.inf
        self._worker.started(first.response, first.allowed)
