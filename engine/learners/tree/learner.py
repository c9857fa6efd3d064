"""The learner of context trees."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import BITS_PER_NAT
from histree.engine.evidence.events import GAP
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import Window
from histree.engine.learners.modeller import Modeller
from histree.engine.learners.tree.forest import CERTAIN, Forest
from histree.engine.learners.tree.growth import Growth
from histree.engine.learners.tree.weighting import PROVEN, WeightedTree
from histree.engine.model.context_graph import ContextGraph, Words
from histree.engine.model.forecaster import Forecaster
from histree.engine.model.machine import Machine, of_contexts
from histree.engine.saving.fields import Fields, Saved
from histree.engine.store import ROOT
from histree.engine.words.alphabets import Alphabets

_HOPELESS: Final = 2.0**-200  # odds at which the blind tree is dropped, for speed: the full one can learn all it can
_MOST_SURVEYED: Final = 1 << 14  # nodes, which bounds the time of a step


@final
class TreeLearner(Modeller):
    def __init__(self, alphabets: Alphabets, window: Window, depth: i64, one_action: bool, budget: i64) -> None:
        super().__init__("trees")
        self._alphabets = alphabets
        self._window = window
        self._depth = depth
        self._budget = budget
        self._forest = Forest(alphabets, depth, one_action, budget // 8)
        self._blind = self._growth(self._forest.blind)
        self._full = self._growth(self._forest.full)

    def _growth(self, tree: WeightedTree | None) -> Growth | None:
        budget = self._budget if self._forest.full is None else self._budget // 2
        return None if tree is None else Growth(tree, self._window, budget)

    def widen(self) -> None:
        if self._blind is not None and self._full is None and self._alphabets.actions > 1:
            self._forest.full, self._forest.odds = WeightedTree(self._alphabets, self._depth, 1), CERTAIN
            self._full = self._growth(self._forest.full)
            self._blind.budget = self._budget // 2

    def observe(self, position: Position, action: i64, response: i64, fallback: float) -> float:
        forest, blind, full = self._forest, self._blind, self._full
        prior = forest.neighbours.prior(position, response)
        if full is None:
            assert blind is not None
            return blind.observe(position, action, response, prior)
        if self._depth > 0:
            forest.neighbours.observe(position, action, response)
        if blind is None:
            return full.observe(position, action, response, prior)
        by_blind = forest.odds * blind.observe(position, action, response, prior)
        by_full = full.observe(position, action, response, prior)
        probability = (by_blind + by_full) / (forest.odds + 1.0)
        forest.odds = min(by_blind / by_full, CERTAIN)
        if forest.odds < _HOPELESS:
            forest.blind = self._blind = None
        return probability

    def suspects_hidden_state(self) -> bool:
        return self._forest.best().looks_past_last_response()

    def prospect(self) -> float:
        """Each count that is estimated costs about 1 / (2 n) nats a step."""
        tree = self._forest.best()
        if not tree.looks_past_last_response():
            return 0.0
        store = tree.store
        pending = [(node, 0) for node in store.children.as_dict(ROOT).values()]
        counts: i64 = 0
        for node, level in pending:
            if tree.odds[node] <= PROVEN and len(pending) < _MOST_SURVEYED:
                pending += [(child, level + 1) for child in store.children.as_dict(node).values()]
            elif level > 1:
                counts += store.counts.size(node)
        return BITS_PER_NAT * float(counts) / (2.0 * float(self._alphabets.steps + 1))

    def offer(self, most_states: i64) -> Machine | None:
        """The machine of the contexts under the splits that the odds favour."""
        tree = self._forest.best()
        store = tree.store
        pending: list[tuple[int, Words]] = [(node, ()) for node in store.children.as_dict(ROOT).values()]
        contexts: set[Words] = set()
        for node, words in pending:
            if tree.odds[node] < 1.0:
                if store.children.size(node) > most_states or len(contexts) > most_states:
                    return None
                for key, child in store.children.as_dict(node).items():
                    if key != GAP:
                        pending.append((child, (*words, key)))
                        contexts.add((*words, key))
        graph = ContextGraph(list(contexts), tree.stride == 2)
        return of_contexts(graph) if len(graph.contexts) <= most_states else None

    def forecaster(self, alphabets: Alphabets) -> Forecaster | None:
        forest = Forest(alphabets, self._depth, True, 0)
        forest.restore(Saved(self._forest.dump()))
        return forest

    def dump_model(self) -> Fields | None:
        return self._forest.dump()

    def dump_work(self) -> Fields:
        return {
            "blind": None if self._blind is None else self._blind.dump(),
            "full": None if self._full is None else self._full.dump(),
            "neighbours": self._forest.neighbours.concentration.dump_work(),
        }

    def restore(self, model: Saved | None, work: Saved | None) -> None:
        assert model is not None
        self._forest.restore(model)
        self._blind, self._full = self._growth(self._forest.blind), self._growth(self._forest.full)
        for name, growth in ("blind", self._blind), ("full", self._full):
            if growth is not None:
                growth.restore(None if work is None else work.part(name))
        if work is not None:
            self._forest.neighbours.concentration.restore_work(work.part("neighbours"))
