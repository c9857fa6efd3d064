"""The policy `curious`."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.events import GAP, MAX_HISTORIES, START, action_of, history_of, response_of
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import Window
from histree.engine.explore.detours import NO_DETOUR, Detours
from histree.engine.explore.gains import Prizes
from histree.engine.explore.graph import UNKNOWN, Graph
from histree.engine.explore.planner import Planner
from histree.engine.learners.mdl.automaton import Automaton
from histree.engine.learners.mdl.fit import MOST_STATES
from histree.engine.learners.mixture import DefaultModeller
from histree.engine.learners.parts import Policy
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.words.alphabets import Alphabets

_MOST_REPLAYED: Final = 1 << 16  # events, when the graph is built again
_NEWS: Final = 1024  # older events are only counted, which is quicker, and prompt no rehearsal
_WHIM: Final = 0.15  # prizes this close are taken in any order, so that no run of actions is ruled out
_DULL: Final = 1e-3  # bits; when no prize is larger, hidden state is all that is left to find
_PATIENCE: Final = 6  # steps for each situation, after which a prize that is still not reached may be a mirage


@final
class _Explorer:
    """Where one history stands in the plan."""

    def __init__(self, chance: Chance) -> None:
        self.state: i64 = 0
        self.situation: i64 = UNKNOWN
        self.detours = Detours(chance)


@final
class CuriousPolicy(Policy):
    """It reads the window only when asked to act, so that a learner that only watches pays nothing for it."""

    def __init__(
        self,
        alphabets: Alphabets,
        window: Window,
        modeller: DefaultModeller | None,
        chance: Chance,
        resettable: bool,
        budget: i64,
    ) -> None:
        self._alphabets = alphabets
        self._window = window
        self._modeller = modeller
        self._chance = chance
        self._budget = budget
        self._resettable = resettable
        self._planner = self._new_planner(alphabets.actions)
        self._edition: i64 = 0  # of the machine that the graph was built on
        self._read: i64 = 0  # the time of the first event that the graph lacks
        self._explorers: list[_Explorer] = []
        self._hidden = False  # whether more than the last response is known to matter
        self._masked = False  # whether any action was ever left out

    def _new_planner(self, actions: i64) -> Planner:
        return Planner(Prizes(Graph(actions, self._budget), self._alphabets), self._resettable)

    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        self._catch_up()
        explorer = self._explorer(position.number)
        self._masked = self._masked or len(allowed) < self._alphabets.actions
        self._planner.prizes.bar_all_but(explorer.situation, allowed)
        action = explorer.detours.next_action(allowed, may_reset)
        if action == NO_DETOUR:
            action = self._planned(explorer, allowed, may_reset)
        if action == START:
            self._planner.graph.chosen_resets[explorer.situation] += 1.0
        return action

    def _planned(self, explorer: _Explorer, allowed: vec[i64], may_reset: bool) -> i64:
        planner, situation = self._planner, explorer.situation
        if may_reset and planner.graph.starts.size(0) == 0:
            return START  # where it leads is not known
        planner.plan(situation)
        choice: i64 = START
        best = planner.reset_value() if may_reset else -1.0
        arrived = False
        for action in allowed:
            prize = planner.prizes.values[situation * planner.graph.actions + action]
            prize *= 1.0 + _WHIM * self._chance.uniform()
            onward = planner.onward(situation, action) * (1.0 + 1e-3 * self._chance.uniform())
            if max(prize, onward) > best:
                best, choice, arrived = max(prize, onward), action, prize >= onward
        if not arrived:
            explorer.detours.travel(_PATIENCE * planner.graph.situations())
        else:
            explorer.detours.arrive(self._hidden or best < _DULL)
        return choice

    def _explorer(self, history: i64) -> _Explorer:
        while len(self._explorers) <= history:
            self._explorers.append(_Explorer(self._chance))
        return self._explorers[history]

    def _catch_up(self) -> None:
        window, modeller = self._window, self._modeller
        automaton = None if modeller is None else modeller.automaton()
        edition = 0 if modeller is None else modeller.edition()
        fresh = max(self._read, window.now - _NEWS)
        if edition != self._edition or self._planner.graph.actions != self._alphabets.actions:
            idle_resets = self._planner.idle_resets
            self._planner = self._new_planner(self._alphabets.actions)
            self._planner.idle_resets = idle_resets
            self._edition = edition
            self._read = -1
        earliest = max(window.oldest(), window.now - _MOST_REPLAYED)
        if self._read < earliest:
            self._read = earliest
            for explorer in self._explorers:
                explorer.state, explorer.situation = 0 if automaton is None else automaton.next(0, GAP, 0), UNKNOWN
        replayed = self._read < fresh
        while self._read < window.now:
            self._follow(automaton, self._read, self._read >= fresh)
            self._read += 1
        if replayed:
            self._planner.prizes.relearn(self._masked)
            self._planner.start_over()
        if modeller is not None and (replayed or window.now & 63 == 0):
            self._hidden = modeller.suspects_hidden_state()

    def _follow(self, automaton: Automaton | None, time: i64, is_news: bool) -> None:
        event = self._window.event(time)
        action, response = action_of(event), response_of(event)
        explorer = self._explorer(history_of(event))
        graph = self._planner.graph
        situation = explorer.situation
        explorer.state = 0 if automaton is None else automaton.next(explorer.state, action, response)
        explorer.situation = UNKNOWN if action == GAP else graph.situation(explorer.state, response)
        self._planner.cover()
        if action == START:
            graph.begin(situation, explorer.situation)
            self._planner.idle_resets += 1 if is_news else 0
        elif action != GAP:
            cell = situation * graph.actions + action
            if not is_news:
                graph.record(cell, explorer.situation)
                return
            explorer.detours.hear(response)
            seemed_certain = self._planner.prizes.seems_certain(cell)
            if self._planner.prizes.learn(cell, explorer.situation):
                self._planner.idle_resets = 0
                if seemed_certain:
                    explorer.detours.rehearse(self._window, time, action, response, self._hidden)

    def dump(self) -> Fields:
        return {
            "actions": self._planner.graph.actions,
            "planner": self._planner.dump(),
            "edition": self._edition,
            "read": self._read,
            "hidden": self._hidden,
            "masked": self._masked,
            "explorers": [
                {"state": explorer.state, "situation": explorer.situation, **explorer.detours.dump()}
                for explorer in self._explorers
            ],
        }

    def restore(self, saved: Saved) -> None:
        self._planner = self._new_planner(saved.integer("actions", 0, self._alphabets.actions))
        self._planner.restore(saved.part("planner"))
        self._edition = saved.integer("edition")
        self._read = saved.integer("read", 0, self._window.now)
        self._masked = saved.flag("masked")
        self._hidden = saved.flag("hidden")
        modeller = self._modeller
        automaton = None if modeller is None or modeller.edition() != self._edition else modeller.automaton()
        explorers = saved.items("explorers")
        require(len(explorers) <= MAX_HISTORIES, "plan")
        for history, fields in enumerate(explorers):
            explorer, part = self._explorer(history), Saved(fields)
            explorer.state = part.integer("state", 0, (MOST_STATES if automaton is None else automaton.states) - 1)
            explorer.situation = part.integer("situation", 0, self._planner.graph.situations() - 1)
            explorer.detours.restore(part)
