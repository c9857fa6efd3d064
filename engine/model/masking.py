"""Which actions a machine allows where."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import (
    GAP,
    MAX_HISTORIES,
    MAX_MASKS,
    START,
    UNMASKED,
    action_of,
    detail_of,
    history_of,
)
from histree.engine.evidence.masks import Masks
from histree.engine.model.machine import NONE, OUTSIDE, Machine
from histree.engine.model.tally import Onlooker, Tally
from histree.engine.vectors import integers


def allowed_in(machine: Machine, masks: Masks, state: i64) -> set[int] | None:
    """The actions that were ever allowed in a state. None where no mask was met there."""
    if machine.masks.size(state) == 0:
        return None
    allowed = {action for action, cell in machine.cells.as_dict(state + 1).items() if machine.tries[cell] > 0.0}
    for mask in machine.masks.as_dict(state):
        allowed.update(masks.actions(mask))
    return allowed


def split_by_mask(machine: Machine, archive: Archive) -> Machine:
    """States that answer alike may differ in what they allow. Where the steps decide the mask, each gets a state."""
    if not archive.is_whole or not any(_has_several_masks(machine, state) for state in range(machine.states)):
        return machine
    survey = _Survey()
    walked = machine.uncounted()
    Tally(walked, survey).read_all(archive)
    if not survey.is_decided:
        return machine
    finer = survey.finer(walked)
    Tally(finer, Onlooker()).read_all(archive)
    return finer


def _has_several_masks(machine: Machine, state: i64) -> bool:
    if machine.masks.size(state) != 1:
        return machine.masks.size(state) > 1
    return sum([machine.tries[cell] for cell in machine.cells.as_dict(state + 1).values()]) > float(
        machine.masks.total(state)
    )


@final
class _Survey(Onlooker):
    """Finds the mask that follows each way: an edge, taken under a mask."""

    def __init__(self) -> None:
        self.is_decided = True
        self._sequels: dict[int, int] = {}  # for each way, the mask after it, or NONE if no step followed
        self._ways = integers(MAX_HISTORIES)  # the latest of each history
        self._first: i64 = NONE  # the first way with no start before it

    def see(self, event: i64, before: i64, edge: i64) -> None:
        if action_of(event) == GAP:
            return
        mask = UNMASKED if action_of(event) == START else detail_of(event)
        if action_of(event) != START and before != NONE:
            way = self._ways[history_of(event)]
            self.is_decided = self.is_decided and (self._sequels[way] == NONE or self._sequels[way] == mask)
            self._sequels[way] = mask
        elif action_of(event) != START and self._first == NONE:
            self._first = edge * MAX_MASKS + mask
        self._ways[history_of(event)] = edge * MAX_MASKS + mask
        self._sequels.setdefault(edge * MAX_MASKS + mask, NONE)

    def finer(self, machine: Machine) -> Machine:
        finer = Machine(0)
        variants: list[dict[int, int]] = [{} for _ in range(machine.states)]  # the new state for each mask
        for way in self._sequels:
            source = machine.sources[machine.cell_of[way // MAX_MASKS]]
            if source != OUTSIDE and way % MAX_MASKS not in variants[source]:
                variants[source][way % MAX_MASKS] = finer.add_state()
        for way, mask in self._sequels.items():
            edge = way // MAX_MASKS
            cell, targets = machine.cell_of[edge], variants[machine.targets[edge]]
            if not targets:
                targets[UNMASKED] = finer.add_state()
            source = OUTSIDE if machine.sources[cell] == OUTSIDE else variants[machine.sources[cell]][way % MAX_MASKS]
            target = targets[next(iter(targets)) if mask == NONE else mask]
            finer.add_edge(source, machine.actions[cell], machine.responses[edge], target, machine.counts[edge])
            if way == self._first:
                finer.origin = source
        return finer


@final
class Gate:
    """Follows one history through a machine, and says which actions are known to be forbidden there."""

    def __init__(self, machine: Machine, allowed: list[set[int] | None], entered: dict[int, set[int]]) -> None:
        self._machine = machine
        self._allowed = allowed  # for each state
        self._entered = entered  # for each response, the states that it has led to
        self._state: i64 = NONE
        self._last: i64 = NONE

    def reader(self) -> Gate:
        twin = Gate(self._machine, self._allowed, self._entered)
        twin._state, twin._last = self._state, self._last
        return twin

    def advance(self, action: i64, response: i64) -> None:
        machine = self._machine
        edge: i64 = NONE
        if action == START or (action != GAP and self._state != NONE):
            edge = machine.edge(OUTSIDE if action == START else self._state, action, response)
        self._last = NONE if action == GAP else response
        if edge != NONE and machine.sequels[edge] > 0 and machine.alternatives[edge] == NONE:
            self._state = machine.targets[edge]
        else:
            states = self._entered.get(self._last)
            self._state = next(iter(states)) if states is not None and len(states) == 1 else NONE

    def forbids(self, action: i64) -> bool:
        states = self._entered.get(self._last) if self._state == NONE else {int(self._state)}
        for state in states or ():
            allowed = self._allowed[state]
            if allowed is None or action in allowed:
                return False
        return bool(states)


def gate_of(machine: Machine, masks: Masks) -> Gate:
    entered: dict[int, set[int]] = {}
    for edge in range(machine.edges()):
        if machine.sequels[edge] > 0:
            entered.setdefault(machine.responses[edge], set()).add(machine.targets[edge])
    return Gate(machine, [allowed_in(machine, masks, state) for state in range(machine.states)], entered)
