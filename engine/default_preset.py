"""The default learner's model."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.alphabets import Alphabets
from histree.engine.code_length import log2
from histree.engine.parts import Forecaster, Modeller, Rule
from histree.engine.position import Position
from histree.engine.saving import Fields, Saved
from histree.engine.trail import Trail
from histree.engine.tree.growth import Growth
from histree.engine.tree.selection import Selection
from histree.engine.tree.weighting import WeightedTree


@final
class DefaultForecaster(Forecaster):
    def __init__(self, tree: WeightedTree) -> None:
        self._tree = tree

    def forecast(self, position: Position, action: i64, responses: vec[i64]) -> vec[float]:
        self._tree.descend(position, action)
        return vec[float]([self._tree.probability(response) for response in responses])

    def rules(self) -> list[Rule]:
        return Selection(self._tree).rules()


@final
class DefaultModeller(Modeller):
    def __init__(self, alphabets: Alphabets, trail: Trail, depth: i64, one_action: bool, budget: i64) -> None:
        self._tree = WeightedTree(alphabets, depth, 2 if one_action else 1)
        self._growth = Growth(self._tree, trail, budget)

    def observe(self, position: Position, action: i64, response: i64) -> float:
        bits = -log2(self._tree.observe(position, action, response))
        steps = self._tree.alphabets.steps
        if steps < 16384 or steps % 31 == 0:
            self._tree.tune(response)
        self._growth.charge(position, bits)
        return bits

    def snapshot(self) -> Forecaster:
        return DefaultForecaster(self._tree.copy(Alphabets.load(Saved(self._tree.alphabets.dump()))))

    def dump(self) -> Fields:
        return {"tree": self._tree.dump(), "growth": self._growth.dump()}

    def restore(self, saved: Saved) -> None:
        self._tree.restore(saved.part("tree"))
        self._growth.restore(saved.part("growth"))
