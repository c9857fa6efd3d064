"""Prediction by a network that learns no more, and what it has found."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.archive import Archive
from histree.engine.evidence.position import Position
from histree.engine.learners.far.families import ACTION, lag_of, source_of
from histree.engine.learners.far.network import Network, Table
from histree.engine.learners.far.windows import window_machine
from histree.engine.model.causes import Cause, Parent
from histree.engine.model.forecaster import Forecaster
from histree.engine.model.machine import OUTSIDE, Machine
from histree.engine.saving.fields import Fields, require
from histree.engine.words.labels import NOTHING
from histree.engine.words.parts import MISSING

_AS_GOOD: Final = 0.005  # bits a step


@final
class FarForecaster(Forecaster):
    def __init__(self, network: Network, is_open: bool, lead: float) -> None:
        super().__init__()
        self.lead, self.saving, self.has_states = lead, max(lead, 0.0), False
        self._network = network
        self._is_open = is_open

    def forecast(self, position: Position, action: i64, responses: vec[i64], fallback: vec[float]) -> vec[float]:
        network = self._network
        if not network.can_see(position):
            return fallback
        return vec[float]([network.probability(position, action, response, self._is_open) for response in responses])

    def outdoes(self, rival: Machine) -> bool:
        ours = sum([_rate([list(row.values()) for row in _rows(table).values()]) for table in self._network.tables])
        cells = [
            [int(rival.times(cell, response)) for response in rival.answers.as_dict(cell)]
            for cell in range(len(rival.sources))
            if rival.sources[cell] != OUTSIDE
        ]
        return _rate(cells) > ours + _AS_GOOD

    def machine_of_causes(self, archive: Archive, most_edges: i64) -> Machine | None:
        return window_machine(self._network, archive, most_edges)

    def causes(self, actions: list[Any]) -> list[Cause]:
        return [self._cause(table, actions) for table in self._network.tables]

    def _cause(self, table: Table, actions: list[Any]) -> Cause:
        parents: list[Parent] = []
        labels: list[list[Any]] = []
        for parent in table.family.parents:
            field = None if source_of(parent) == ACTION else self._network.tables[source_of(parent) - 1].field
            parents.append(Parent(None if field is None else field.path, lag_of(parent)))
            labels.append([NOTHING, *actions] if field is None else field.labels)
        counts: dict[tuple[Any, ...], dict[Any, int]] = {}
        for values, row in _rows(table).items():
            given = tuple([_label(labels[place], value) for place, value in enumerate(values)])
            ranked = sorted([(-count, value) for value, count in row.items()])
            counts[given] = {_label(table.field.labels, value): -count for count, value in ranked}
        return Cause(table.field.path, tuple(parents), counts)

    def dump(self) -> Fields:
        return {"network": self._network.dump(), "lead": self.lead}


def _label(labels: list[Any], value: int) -> Any:
    require(value < len(labels), "causes")
    return NOTHING if value == MISSING else labels[value]


def _rows(table: Table) -> dict[tuple[int, ...], dict[int, int]]:
    """The counts of the field's values, for each combination of the parents' values."""
    nodes: dict[tuple[int, ...], int] = {(): 0}
    for _ in range(len(table.family.parents)):
        below: dict[tuple[int, ...], int] = {}
        for values, node in nodes.items():
            for value, child in table.nodes.as_dict(node).items():
                below[(*values, value)] = child
        nodes = below
    return {values: table.nodes.as_dict(node) for values, node in nodes.items() if table.totals[node] > 0}


def _rate(rows: list[list[int]]) -> float:
    """The bits a step that are left once the row is known, by Miller and Madow's estimate."""
    bits = steps = 0.0
    for row in rows:
        counts = [float(count) for count in row if count > 0]
        total = sum(counts, 0.0)
        steps += total
        for count in counts:
            bits += count * log2(total / count)
        bits += 0.72 * float(max(len(counts) - 1, 0))
    return bits / max(steps, 1.0)
