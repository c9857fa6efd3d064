"""`histree.plan`."""

from __future__ import annotations

from histree.asking.machines import Source, load_machine
from histree.engine.questions.planning import Agent
from histree.engine.questions.values import Reward


def plan(model: Source, reward: Reward, discount: float = 0.99, *, seed: int = 0) -> Agent:
    """An agent that maximises the discounted sum of `reward(action, response)`, from the model alone.

    `model` may also be a machine or a file. Where a step can lead to several states, the agent plans on beliefs.
    """
    return Agent(load_machine(model).atlas, reward, discount, seed)
