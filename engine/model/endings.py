"""Which answers end an episode, as against those after which a time limit or a log happened to stop."""

from __future__ import annotations

import math
from collections import Counter
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.model.machine import OUTSIDE, Machine

_DOUBTFUL: Final = 1e-3  # false ends that may be expected, among edges whose response has been seen to go on


@final
class Endings:
    """An edge is final if nothing ever followed it, and stray endings would seldom have made it look so.

    Edges with the same action, the same response or both pool their evidence, since most are seen only a few times.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._edges = [edge for edge in range(machine.edges()) if machine.sources[machine.cell_of[edge]] != OUTSIDE]
        strays = sum([machine.endings[edge] for edge in self._edges if machine.sequels[edge] > 0])
        sequels = sum([machine.sequels[edge] for edge in self._edges])
        self._stray = float(strays) / float(max(strays + sequels, 1))  # the chance that an episode stops after any step
        self._going_on = {int(machine.responses[edge]) for edge in self._edges if machine.sequels[edge] > 0}
        self._final = vec[bool]([False] * machine.edges())
        if any(machine.endings[edge] > 0 for edge in self._edges):
            actions = [int(machine.actions[machine.cell_of[edge]]) for edge in self._edges]
            responses = [int(machine.responses[edge]) for edge in self._edges]
            events = [action << 20 | response for action, response in zip(actions, responses, strict=True)]
            for pools in self._edges, events, actions, responses:
                self._find_final(pools)

    def _find_final(self, pools: list[int]) -> None:
        endings: dict[int, int] = {}
        totals: dict[int, int] = {}
        for edge, pool in zip(self._edges, pools, strict=True):
            endings[pool] = endings.get(pool, 0) + self._machine.endings[edge]
            totals[pool] = totals.get(pool, 0) + self._machine.endings[edge] + self._machine.sequels[edge]
        alike = Counter(totals.values())
        for edge, pool in zip(self._edges, pools, strict=True):
            total = totals[pool]
            bar = _DOUBTFUL if self._machine.responses[edge] in self._going_on else 0.5
            if 0 < total == endings[pool] and alike[total] * math.pow(self._stray, float(total)) < bar:
                self._final[edge] = True

    def is_final(self, edge: i64) -> bool:
        return self._final[edge]

    def share(self, edge: i64) -> float:
        """Of the episodes that take this edge, those that end with it."""
        endings, sequels = float(self._machine.endings[edge]), float(self._machine.sequels[edge])
        if self._final[edge]:
            return 1.0
        return self._stray if sequels == 0.0 else endings / (endings + sequels)
