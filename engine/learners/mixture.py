"""The default learner's model: trees, and a state machine that takes over as far as it compresses better."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.events import GAP, START
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import Window
from histree.engine.learners.mdl.automaton import Automaton
from histree.engine.learners.mdl.belief import Belief
from histree.engine.learners.mdl.machine import Machine
from histree.engine.learners.mdl.search import Search
from histree.engine.learners.parts import Diagram, Forecaster, Modeller, Rule
from histree.engine.learners.tree.forest import Forest
from histree.engine.learners.tree.selection import Selection
from histree.engine.saving.fields import HUGE, Fields, Saved
from histree.engine.words.alphabets import Alphabets

_SUREST: Final = 100.0  # bits of odds either way, so that the loser can still come back


@final
class DefaultForecaster(Forecaster):
    def __init__(self, forest: Forest, machine: Machine | None, odds: float, saving: float) -> None:
        self._forest = forest
        self._machine = machine
        self._odds = odds
        self._saving = saving
        self._belief = None if machine is None else Belief(machine.automaton)

    def reader(self) -> Forecaster:
        return DefaultForecaster(self._forest, self._machine, self._odds, self._saving)

    def advance(self, action: i64, response: i64) -> None:
        if self._belief is not None:
            self._belief.advance(action, response)

    def forecast(self, position: Position, action: i64, responses: vec[i64]) -> vec[float]:
        law = self._forest.forecast(position, action, responses)
        if self._machine is not None and self._belief is not None:
            for index in range(len(responses)):
                by_machine = self._machine.probability(self._belief, action, responses[index], law[index])
                law[index] = (self._odds * by_machine + law[index]) / (self._odds + 1.0)
        return law

    def rules(self) -> list[Rule]:
        return Selection(self._forest.best_tree()).rules()

    def diagram(self, first_response: int) -> Diagram | None:
        machine = self._machine
        if machine is None or self._odds <= 1.0:
            return None
        initial = (
            machine.automaton.next(0, GAP, 0)
            if first_response < 0
            else machine.automaton.next(0, START, first_response)
        )
        return Diagram(machine.automaton.states, initial, machine.transitions(), self._saving)


@final
class DefaultModeller(Modeller):
    def __init__(
        self, alphabets: Alphabets, window: Window, depth: i64, one_action: bool, budget: i64, seed: int
    ) -> None:
        self._alphabets = alphabets
        self._window = window
        self._forest = Forest(alphabets, window, depth, one_action, budget)
        self._search = Search(alphabets, window, self._forest, seed)
        self._machine: Machine | None = None
        self._successor: Machine | None = None  # takes over once it has counted the window
        self._odds = 1.0  # of the machine against the trees
        self._saving = 0.0  # of the machine, when it was adopted
        self._guide: Automaton | None = None
        self._edition: i64 = 0
        if depth == 0:
            self._search.due = HUGE  # nothing of the past may be remembered

    def observe(self, position: Position, action: i64, response: i64) -> float:
        by_trees = self._forest.observe(position, action, response)
        bits = self._forest.bits
        self._search.note(bits)
        machine = self._machine
        if machine is not None:
            by_machine = self._odds * machine.weigh(machine.belief(position.number), action, response, by_trees)
            bits = -log2((by_machine + by_trees) / (self._odds + 1.0))
            self._odds = max(2.0**-_SUREST, min(by_machine / by_trees, 2.0**_SUREST))
        self._keep_up()
        return bits

    def interrupt(self, position: Position, action: i64, response: i64) -> None:
        self._search.note(0.0)
        if self._machine is not None:
            self._machine.catch_up(self._window)

    def _keep_up(self) -> None:
        if self._machine is not None:
            self._machine.catch_up(self._window)
        if self._successor is not None:
            self._successor.catch_up(self._window)
            if self._successor.read == self._window.now:
                self._adopt()
        elif self._window.now >= self._search.due and self._search.work(self._winner()):
            self._consider()

    def _winner(self) -> Automaton | None:
        return self._machine.automaton if self._machine is not None and self._odds > 1.0 else None

    def _adopt(self) -> None:
        self._machine, self._successor = self._successor, None
        if self._search.saving > 0.0:
            self._saving = self._search.saving
            self._odds = math.pow(2.0, min(self._saving, _SUREST))

    def _consider(self) -> None:
        """Take up a round's machine if it is the shorter description, and drop the old one otherwise."""
        search = self._search
        found = search.found
        better = search.improved if search.incumbent else search.leads
        if self._machine is not None and search.has_lost_events() and not better:
            return  # it knows what the sample has lost, and the odds say how far to trust it
        if found is not None and search.leads:
            self._successor = Machine(found, self._alphabets, self._window.oldest())
        else:
            self._machine = None
        guided = found is not None and found.states > 1 and (search.leads or self.suspects_hidden_state())
        if guided or self._guide is not None:
            self._guide = found if guided else None
            self._edition += 1

    def automaton(self) -> Automaton | None:
        """The machine to plan on. Where the tree is the shorter description, it still serves to reach its contexts."""
        return self._guide

    def edition(self) -> i64:
        return self._edition

    def suspects_hidden_state(self) -> bool:
        return self._forest.best_tree().looks_past_last_response()

    def snapshot(self) -> Forecaster:
        alphabets = Alphabets.load(Saved(self._alphabets.dump()))
        machine = None if self._machine is None else Machine.load(Saved(self._machine.dump()), alphabets, HUGE)
        return DefaultForecaster(self._forest.frozen(alphabets), machine, self._odds, self._saving)

    def dump(self) -> Fields:
        return {
            "forest": self._forest.dump(),
            "search": self._search.dump(),
            "machine": None if self._machine is None else self._machine.dump(),
            "successor": None if self._successor is None else self._successor.dump(),
            "guide": None if self._guide is None else self._guide.dump(),
            "odds": self._odds,
            "saving": self._saving,
            "edition": self._edition,
        }

    def restore(self, saved: Saved) -> None:
        self._forest.restore(saved.part("forest"))
        self._search.restore(saved.part("search"))
        if saved.has("machine"):
            self._machine = Machine.load(saved.part("machine"), self._alphabets, self._window.now)
        if saved.has("successor"):
            self._successor = Machine.load(saved.part("successor"), self._alphabets, self._window.now)
        if saved.has("guide"):
            self._guide = Automaton.load(saved.part("guide"), self._alphabets)
        self._odds = saved.number("odds", 2.0**-_SUREST, 2.0**_SUREST)
        self._saving = saved.number("saving")
        self._edition = saved.integer("edition")
