"""The contexts that a model shows, and their machine, counted over all the evidence."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import START
from histree.engine.model.context_graph import ContextGraph, Words
from histree.engine.model.forecaster import Forecaster, Rule
from histree.engine.model.machine import OUTSIDE, Machine, of_contexts
from histree.engine.model.tally import Onlooker, Tally

_MEMORY_PER_EDGE: Final = 1536  # a report holds about 500 bytes for each, and may take a third of the bound
_FEWEST_EDGES: Final = 4096  # which take less than the interpreter's own slack
_STRIDE: Final = 4096  # events, between two looks at the machine's size


@final
class Shown:
    """A tree grows as it counts, so its own counts of a late context are partial. The archive has the true ones.

    Where they would not fit in the memory bound, the least visited contexts are left to their parents.
    """

    def __init__(self, contexts: Forecaster, archive: Archive, memory: i64) -> None:
        most = most_edges(memory)
        rules = contexts.rules()
        found = len(rules)
        while True:
            is_least = all(rule.parent < 0 for rule in rules)
            if is_least or sum([len(rule.counts) + len(rule.past) // 2 for rule in rules]) <= most:
                machine = _counted(rules, archive, -1 if is_least else most)
                if machine is not None:
                    break
            rules = _most_visited(rules, 3 * len(rules) // 4)
        self.rules: list[Rule] = rules
        self.machine: Machine = machine
        self.left_out: i64 = found - len(rules)
        counts, own = _counts_of_rules(machine, rules), [rule.counts for rule in rules]
        for rule, best in zip(rules, counts if _total(counts) >= _total(own) else own, strict=True):
            contexts.recount(rule, best)


def most_edges(memory: i64) -> i64:
    """That a report has room for."""
    return max(memory // _MEMORY_PER_EDGE, _FEWEST_EDGES)


def _counted(rules: list[Rule], archive: Archive, most: i64) -> Machine | None:
    """None as soon as it has more than `most` edges, unless that is -1."""
    skips_actions = any(action < 0 for rule in rules for action, _ in rule.past[1:])
    machine = of_contexts(ContextGraph([_words(rule) for rule in rules], skips_actions))
    tally = Tally(machine, Onlooker())
    while not tally.read(archive, _STRIDE):
        if 0 <= most < machine.edges():
            return None
    return machine


def _most_visited(rules: list[Rule], number: int) -> list[Rule]:
    """In the same order, and with every rule that has no parent. A parent takes over the counts of the others."""
    visits = [sum(rule.counts.values()) for rule in rules]
    for index in reversed(range(len(rules))):
        if rules[index].parent >= 0:
            visits[rules[index].parent] += visits[index]
    ranked = sorted([(rule.parent >= 0, -visits[index], index) for index, rule in enumerate(rules)])
    chosen = {entry[2] for entry in ranked[:number]}
    kept: list[Rule] = []
    places: list[int] = []  # of each rule, or of the one that takes it over
    for index, rule in enumerate(rules):
        if rule.parent < 0 or index in chosen:
            rule.parent = -1 if rule.parent < 0 else places[rule.parent]
            places.append(len(kept))
            kept.append(rule)
        else:
            places.append(places[rule.parent])
            heir = kept[places[-1]].counts
            for response, count in rule.counts.items():
                heir[response] = heir.get(response, 0) + count
    return kept


def _words(rule: Rule) -> Words:
    words: list[int] = []
    for action, response in reversed(rule.past):
        if response != START:
            words.append(response)
        if action >= 0 or response == START:
            words.append(START if response == START else action)
    return tuple(words)


def _counts_of_rules(machine: Machine, rules: list[Rule]) -> list[dict[int, int]]:
    """Each cell goes to the longest rule that its state's context matches."""
    graph = machine.contexts
    assert graph is not None
    places = {(rule.action, _words(rule)): place for place, rule in enumerate(rules)}
    counts: list[dict[int, int]] = [{} for _ in rules]
    for cell in range(len(machine.sources)):
        if machine.sources[cell] != OUTSIDE:
            action, words = int(machine.actions[cell]), graph.contexts[machine.sources[cell]]
            while words and (action, words) not in places:
                words = words[:-1]
            if (action, words) in places:
                own = counts[places[action, words]]
                for response, edge in machine.answers.as_dict(cell).items():
                    own[response] = own.get(response, 0) + machine.counts[edge]
    return counts


def _total(counts: list[dict[int, int]]) -> int:
    return sum([sum(own.values()) for own in counts])
