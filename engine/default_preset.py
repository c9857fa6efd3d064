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
from histree.engine.tree.forest import Forest
from histree.engine.tree.selection import Selection
from histree.engine.tree.weighting import WeightedTree
from histree.engine.vectors import floats


@final
class DefaultForecaster(Forecaster):
    def __init__(self, trees: list[tuple[float, WeightedTree]]) -> None:
        self._trees = trees

    def forecast(self, position: Position, action: i64, responses: vec[i64]) -> vec[float]:
        law = floats(len(responses))
        for weight, tree in self._trees:
            tree.descend(position, action)
            for index in range(len(responses)):
                law[index] += weight * tree.probability(responses[index])
        return law

    def rules(self) -> list[Rule]:
        return Selection(self._trees[0][1]).rules()


@final
class DefaultModeller(Modeller):
    def __init__(self, alphabets: Alphabets, trail: Trail, depth: i64, one_action: bool, budget: i64) -> None:
        self._alphabets = alphabets
        self._forest = Forest(alphabets, trail, depth, one_action, budget)

    def observe(self, position: Position, action: i64, response: i64) -> float:
        return -log2(self._forest.observe(position, action, response))

    def snapshot(self) -> Forecaster:
        return DefaultForecaster(self._forest.weighted_copies(Alphabets.load(Saved(self._alphabets.dump()))))

    def dump(self) -> Fields:
        return {"forest": self._forest.dump()}

    def restore(self, saved: Saved) -> None:
        self._forest.restore(saved.part("forest"))
