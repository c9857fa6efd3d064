"""Evidence-driven state merging, on the tree of episodes. Where the responses decide the state, it needs no luck."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.code_length import response_bits
from histree.engine.evidence.events import GAP, START, action_of, response_of
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.moves import most_states
from histree.engine.learners.latent.reading import Reading, Sample
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import floats
from histree.engine.words.alphabets import Alphabets

_OUTSIDE: Final = 0  # the root, whose children begin the episodes
_APART: Final = 5.0  # bits of evidence that two nodes differ, at one place or in all so far
_MOST_PAIRS: Final = 48  # of nodes, that are compared for one merge: the deeper ones have seen too little to tell
_LEAST_VISITS: Final = 8  # of a node that becomes a state


@final
class Merging:
    """Red and blue: the red nodes are states. The most visited of their other children joins one, or becomes one."""

    def __init__(self, sample: Sample, actions: i64, responses: i64, room: i64) -> None:
        self.result: Hmm | None = None
        self._actions = actions
        self._responses = responses
        self._room = room
        self._reading = Reading(sample)
        self._children = Rows()  # for each node, by symbol
        self._counts = Rows()
        self._ranks = vec[i64]()  # for each node, its place among the red, or -1
        self._red = vec[i64]()
        self._scratch = floats(responses + 1)
        self._add_node()

    def _add_node(self) -> i64:
        self._children.add_row()
        self._ranks = append(self._ranks, -1)
        return self._counts.add_row()

    def step(self) -> i64:
        """Do a bounded piece, and return the work that it took."""
        if len(self._red) == 0 and len(self._ranks) < self._room and self._reading.has_more():
            return self._read()
        parent, slot = self._busiest_blue()
        if slot < 0:
            self.result = self._model()
            return self._room
        blue = self._children.value(slot)
        best: i64 = -1
        most = -1e300
        work: i64 = 20 * len(self._red) * (self._responses + 1)
        for red in self._red:
            evidence, pairs = self._evidence(red, blue)
            work += 150 * pairs * (self._responses + 1)
            if evidence > most:
                best, most = red, evidence
        has_room = len(self._red) < most_states(self._actions, self._responses, self._room)
        if best < 0 or (most < -_APART and has_room and self._counts.value(slot) >= _LEAST_VISITS):
            self._ranks[blue] = len(self._red)
            self._red = append(self._red, blue)
            return work
        self._children.put(parent, self._children.key(slot), best)
        return work + self._fold(best, blue)

    def _read(self) -> i64:
        """One chunk. Steps after a gap are left out, since their node is unknown."""
        events, node = self._reading.events, -1
        for event in events:
            action = action_of(event)
            node = _OUTSIDE if action == START else -1 if action == GAP else node
            if node >= 0:
                row = 0 if action == START else action
                symbol = row * (self._responses + 1) + min(response_of(event), self._responses)
                if self._counts.add(node, symbol, 1) == 0:
                    self._children.put(node, symbol, self._add_node())
                node = self._children.get(node, symbol, -1)
        self._reading.index = len(events)
        return 40 * len(events)

    def _busiest_blue(self) -> tuple[i64, i64]:
        """Its parent, and its slot there. The two tables have the same keys, and so the same slots."""
        parent: i64 = -1
        best: i64 = -1
        for rank in range(-1, len(self._red)):
            node = _OUTSIDE if rank < 0 else self._red[rank]
            for slot in range(self._counts.first(node), self._counts.end(node)):
                is_blue = self._ranks[self._children.value(slot)] < 0
                if is_blue and (best < 0 or self._counts.value(slot) > self._counts.value(best)):
                    parent, best = node, slot
        return parent, best

    def _evidence(self, red: i64, blue: i64) -> tuple[float, i64]:
        """The bits that merging saves, or those against it as soon as they are too many; and the pairs compared."""
        pairs = vec[i64]([red, blue])
        total = 0.0
        index: i64 = 0
        while index < len(pairs):
            one, other = pairs[index], pairs[index + 1]
            index += 2
            saved = self._bits(one, -1) + self._bits(other, -1) - self._bits(one, other)
            total += saved
            if min(saved, total) < -_APART:
                return min(saved, total), index // 2
            for slot in range(self._counts.first(other), self._counts.end(other)):
                twin = self._children.get(one, self._counts.key(slot), -1)
                if twin >= 0 and self._counts.value(slot) > 1 and len(pairs) < 2 * _MOST_PAIRS:
                    pairs = append(append(pairs, twin), self._children.value(slot))
        return total, index // 2

    def _bits(self, node: i64, other: i64) -> float:
        """For the responses of a node, pooled with those of another unless that is -1."""
        bits = 0.0
        for action in range(self._actions):
            distinct: i64 = 0
            for symbol in range(action * (self._responses + 1), (action + 1) * (self._responses + 1)):
                count = self._counts.get(node, symbol, 0) + (0 if other < 0 else self._counts.get(other, symbol, 0))
                if count > 0:
                    self._scratch[distinct] = float(count)
                    distinct += 1
            bits += response_bits(self._scratch, distinct, float(self._responses))
        return bits

    def _fold(self, red: i64, blue: i64) -> i64:
        pairs = vec[i64]([red, blue])
        index: i64 = 0
        while index < len(pairs):
            one, other = pairs[index], pairs[index + 1]
            index += 2
            for offset in range(self._counts.size(other)):
                slot = self._counts.first(other) + offset
                symbol, child = self._counts.key(slot), self._children.value(slot)
                if self._counts.add(one, symbol, self._counts.value(slot)) == 0:
                    self._children.put(one, symbol, child)
                else:
                    pairs = append(append(pairs, self._children.get(one, symbol, -1)), child)
        return 20 * len(pairs)

    def _model(self) -> Hmm:
        states, width = max(len(self._red), 1), self._responses + 1
        found: dict[int, list[tuple[int, int]]] = {states * self._actions * states: []}  # by cell and target
        for rank in range(-1, len(self._red)):
            node = _OUTSIDE if rank < 0 else self._red[rank]
            for symbol, count in self._counts.as_dict(node).items():
                cell = (states if rank < 0 else rank) * self._actions + symbol // width
                ends = cell * states + self._ranks[self._children.get(node, symbol, -1)]
                found.setdefault(ends, []).append((symbol % width, count))
        links = sorted(found)
        cells, targets = vec[i64]([ends // states for ends in links]), vec[i64]([ends % states for ends in links])
        hmm = Hmm(states, self._actions, self._responses, False, cells, targets)
        for link, both in enumerate(links):
            for response, count in found[both]:
                hmm.counts[response * hmm.links + link] = float(count)
        hmm.estimate(True)
        return hmm

    def dump(self) -> Fields:
        return {
            "actions": self._actions,
            "responses": self._responses,
            "reading": self._reading.dump(),
            "children": self._children.dump(),
            "counts": self._counts.dump(),
            "red": packed(self._red),
        }

    @staticmethod
    def load(saved: Saved, sample: Sample, alphabets: Alphabets, room: i64) -> Merging:
        actions = saved.integer("actions", 1, alphabets.actions)
        merging = Merging(sample, actions, saved.integer("responses", 1, alphabets.responses), room)
        symbols = actions * (merging._responses + 1)
        counts = merging._counts = Rows.load(saved.part("counts"), -1, symbols)
        children = merging._children = Rows.load(saved.part("children"), counts.rows(), symbols, 1, counts.rows() - 1)
        require(
            all(counts.as_dict(node).keys() == children.as_dict(node).keys() for node in range(counts.rows())), "search"
        )
        merging._reading.restore(saved.part("reading"), alphabets)
        merging._red = saved.integers("red", -1, 1, counts.rows() - 1)
        merging._ranks = vec[i64]([-1] * counts.rows())
        for rank in range(len(merging._red)):
            merging._ranks[merging._red[rank]] = rank
        return merging
