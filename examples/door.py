"""A door with a sticky lock, as an in-memory environment.

histree explore py:examples.door:Door
histree explore -- python examples/door.py
"""

import random

import histree


class Door:
    actions = ("turn", "push")
    responses = ("click", "stuck", "opens", "shut")

    def reset(self, seed=None):
        if seed is not None:  # only the first reset has one
            self.random = random.Random(seed)
        self.locked = True

    def step(self, action):
        if action == "push":
            return "shut" if self.locked else histree.Step("opens", done=True)
        if self.random.random() < 0.25:
            return "stuck"
        self.locked = not self.locked
        return "click"


if __name__ == "__main__":
    histree.serve(Door())
