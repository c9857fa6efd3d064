"""Small environments that several tests share."""

import random

from histree import Step


class Fork:
    """The first response says which way wins at the far end. Turning is allowed only there, and going on is not."""

    actions = ("on", "wait", "left", "right")

    def reset(self, seed):
        if seed is not None:
            self._random = random.Random(seed)
        self._goal, self._cell = self._random.choice(["left", "left", "right"]), 0
        self._allowed = ["on", "wait"]  # one list, changed in place, as some environments do
        return Step(f"go {self._goal}", allowed=self._allowed)

    def step(self, action):
        assert action in self._allowed
        if action in ("left", "right"):
            return Step("win" if action == self._goal else "lose", done=True)
        self._cell += action == "on"
        if self._cell == 2:
            self._allowed[:] = ["wait", "left", "right"]
        return Step("fork" if self._cell == 2 else "hall", allowed=self._allowed)


def play_fork(world, seed):
    """Walk a `Fork`, or what stands for one, and check each reply. Returns the first response."""
    first = world.reset(seed)
    assert tuple(first.allowed) == ("on", "wait")
    replies = [world.step(action) for action in ("wait", "on", "wait", "on")]
    assert [(reply.response, reply.done) for reply in replies] == [("hall", False)] * 3 + [("fork", False)]
    assert set(replies[-1].allowed) == {"wait", "left", "right"}
    assert world.step("left") == Step("win" if first.response == "go left" else "lose", done=True)
    return first.response
