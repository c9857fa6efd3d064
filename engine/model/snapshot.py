"""What a learner knew at one moment, in the core's numbers. What takes a pass over the evidence waits until asked."""

from __future__ import annotations

from typing import final

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import START
from histree.engine.evidence.masks import OTHER, Masks
from histree.engine.model.context_graph import ContextGraph, Words
from histree.engine.model.forecaster import Blend, Rule
from histree.engine.model.machine import OUTSIDE, Machine, of_contexts
from histree.engine.model.masking import Gate, gate_of, split_by_mask
from histree.engine.model.tally import Onlooker, Tally
from histree.engine.record import Record
from histree.engine.saving.fields import Fields
from histree.engine.words.alphabets import Alphabets


@final
class Snapshot:
    def __init__(
        self, blend: Blend, record: Record, alphabets: Alphabets, archive: Archive, masks: Masks, positions: Fields
    ) -> None:
        self.blend = blend
        self.record = record
        self.alphabets = alphabets
        self.masks = masks
        self._archive = archive
        self._positions = positions
        self._rules: list[Rule] | None = None
        self._of_contexts: Machine | None = None
        self._machine: Machine | None = None
        self._gate: Gate | None = None

    def machine(self) -> Machine:
        """The leading learner's, or else that of the contexts."""
        if self._machine is None:
            self._machine = split_by_mask(self.blend.leader().machine() or self._count_contexts(), self._archive)
        return self._machine

    def gate(self) -> Gate | None:
        """For one history. None where no action was ever left out."""
        if self.masks.size() == OTHER + 1:
            return None
        if self._gate is None:
            self._gate = gate_of(self.machine(), self.masks)
        return self._gate.reader()

    def rules(self) -> list[Rule]:
        self._count_contexts()
        assert self._rules is not None
        return self._rules

    def _count_contexts(self) -> Machine:
        """A tree grows as it counts, so its own counts of a late context are partial. The archive has the true ones."""
        if self._of_contexts is not None:
            return self._of_contexts
        rules = self._rules = self.blend.contexts.rules()
        skips_actions = any(action < 0 for rule in rules for action, _ in rule.past[1:])
        contexts = [_words(rule) for rule in rules]
        graph = ContextGraph(contexts, skips_actions)
        machine = self._of_contexts = of_contexts(graph)
        Tally(machine, Onlooker()).read_all(self._archive)
        counts = _counts_of_rules(machine, graph, {(rule.action, contexts[at]): at for at, rule in enumerate(rules)})
        if _total(counts) >= _total([rule.counts for rule in rules]):
            for rule, own in zip(rules, counts, strict=True):
                self.blend.contexts.recount(rule, own)
        return machine

    def dump(self) -> Fields:
        """A file's model and evidence, with no working state."""
        return {
            "record": self.record.dump(),
            "alphabets": self.alphabets.dump(),
            "evidence": {"archive": self._archive.dump(), "masks": self.masks.dump(), **self._positions},
            "model": self.blend.dump(),
            "work": None,
        }


def _words(rule: Rule) -> Words:
    words: list[int] = []
    for action, response in reversed(rule.past):
        if response != START:
            words.append(response)
        if action >= 0 or response == START:
            words.append(START if response == START else action)
    return tuple(words)


def _counts_of_rules(
    machine: Machine, graph: ContextGraph, rules: dict[tuple[int, Words], int]
) -> list[dict[int, int]]:
    """Each cell goes to the longest rule that its state's context matches."""
    counts: list[dict[int, int]] = [{} for _ in rules]
    for cell in range(len(machine.sources)):
        if machine.sources[cell] != OUTSIDE:
            action, words = int(machine.actions[cell]), graph.contexts[machine.sources[cell]]
            while words and (action, words) not in rules:
                words = words[:-1]
            if (action, words) in rules:
                own = counts[rules[action, words]]
                for response, edge in machine.answers.as_dict(cell).items():
                    own[response] = own.get(response, 0) + machine.counts[edge]
    return counts


def _total(counts: list[dict[int, int]]) -> int:
    return sum([sum(own.values()) for own in counts])
