"""A learned model as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

import numpy as np

from histree.adapters.environment import Step
from histree.adapters.worlds.simulated import ModelWorld
from histree.engine.errors import InputError
from histree.engine.model.model import Model
from histree.engine.questions.values import Reward, checked_reward, rewards_of
from histree.engine.words.labels import NOTHING, Label, Mark, quoted

try:
    import gymnasium
except ModuleNotFoundError:
    raise InputError("to_gym needs Gymnasium. Install it with `pip install gymnasium`.") from None


class ModelEnv(gymnasium.Env[Any, Any]):
    """An action is an index into `actions`, and an observation one into `responses`.

    `info` has the `response` itself, the machine's `state`, and the `action_mask`. A masked action changes nothing,
    and gets the lowest reward that there is, or 0.
    """

    def __init__(self, model: Model, reward: Reward) -> None:
        self._world = ModelWorld(model)
        machine = self._world.machine
        self._reward = reward
        self._rewards = rewards_of(machine.atlas, reward)
        self._lowest = min([0.0, *self._rewards.values()])
        self.actions = model.actions
        starts_blank = any(first is NOTHING for first, _, _ in machine.starts)
        self.responses: tuple[Label | Mark, ...] = (*model.responses, *[NOTHING] * starts_blank)
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.observation_space = gymnasium.spaces.Discrete(len(self.responses))
        self._numbers = {response: number for number, response in enumerate(self.responses)}
        self._masks = {
            allowed: np.array([action in allowed for action in self.actions], np.int8)
            for allowed in {*machine.masks.values(), machine.actions}
        }
        self._last: Step | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        reseeds = seed is not None or self._last is None
        self._last = self._world.reset(int(self.np_random.integers(2**63)) if reseeds else None) or Step(NOTHING)
        return self._numbers[self._last.response], self._info(self._last)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._last is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if not 0 <= action < len(self.actions):
            raise InputError(f"An action is an index from 0 to {len(self.actions) - 1:,}, and not {quoted(action)}.")
        world, label = self._world, self.actions[action]
        reward = 0.0 if self._last.done else self._lowest
        if not self._last.done and label in world.allowed:
            reply = world.step(label)
            self._last = reply if isinstance(reply, Step) else Step(reply)
            event = label, self._last.response
            reward = self._rewards[event] if event in self._rewards else checked_reward(self._reward, *event)
        last = self._last
        return self._numbers[last.response], reward, last.done and not world.is_cut, world.is_cut, self._info(last)

    def action_masks(self) -> Any:
        return self._masks[self._world.allowed].copy()

    def _info(self, last: Step) -> dict[str, Any]:
        return {"response": last.response, "state": self._world.state, "action_mask": self.action_masks()}
