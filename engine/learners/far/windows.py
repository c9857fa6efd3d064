"""The machine whose state is as much of the past as a network's parents will need."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, START, action_of, history_of, response_of
from histree.engine.learners.far.families import lag_of, source_of
from histree.engine.learners.far.network import UNKNOWN, Network
from histree.engine.model.machine import NONE, OUTSIDE, Machine
from histree.engine.model.tally import Onlooker, Tally
from histree.engine.words.parts import MISSING

_MOST_STATES: Final = 4096
_STEPS_A_STATE: Final = 4  # with fewer, most of what it could be asked was never tried

Past = tuple[tuple[int, ...], ...]  # the latest values of each source, newest first


def window_machine(network: Network, archive: Archive, most_edges: i64) -> Machine | None:
    """Counted over the evidence. None if it would be too large. The steps just after a gap have states of their own."""
    spans = [0] * (len(network.tables) + 1)
    for family in network.families():
        for parent in family.parents:
            spans[source_of(parent)] = max(spans[source_of(parent)], lag_of(parent))
    unknown: Past = tuple([(UNKNOWN,) * span for span in spans])
    blank: Past = tuple([(MISSING,) * span for span in spans])
    most_states = min(_MOST_STATES, archive.kept() // _STEPS_A_STATE)
    states, tally = _States(), Tally(Machine(0), Onlooker())
    machine = tally.machine
    for chunk in archive.chunks():
        for event in chunk.events():
            history, action, response = history_of(event), action_of(event), response_of(event)
            if action < GAP and tally.state(history) == NONE:
                tally.place(history, states.number(unknown, machine))
            source = OUTSIDE if action == START else tally.state(history)
            if action != GAP and machine.edge(source, action, response) == NONE:
                past = _after(network, blank if action == START else states.pasts[source], action, response)
                machine.add_edge(source, action, response, states.number(past, machine), 1)
                if machine.states > most_states or machine.edges() > most_edges:
                    return None
            tally.add(event)
    return machine


@final
class _States:
    def __init__(self) -> None:
        self.pasts: list[Past] = []
        self._numbers: dict[Past, int] = {}

    def number(self, past: Past, machine: Machine) -> i64:
        if past not in self._numbers:
            self._numbers[past] = machine.add_state()
            self.pasts.append(past)
        return self._numbers[past]


def _after(network: Network, past: Past, action: i64, response: i64) -> Past:
    return tuple(
        [(int(network.value(source, action, response)), *values)[: len(values)] for source, values in enumerate(past)]
    )
