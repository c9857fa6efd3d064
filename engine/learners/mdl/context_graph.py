"""The closed context graph: the tree's contexts as the states of a machine."""

from __future__ import annotations

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START, action_of, response_of
from histree.engine.learners.mdl.fit import MOST_STATES, has_room
from histree.engine.learners.mdl.sample import Sample
from histree.engine.learners.tree.weighting import WeightedTree
from histree.engine.store import ROOT

Words = tuple[int, ...]  # latest first, as on a path


def context_table(tree: WeightedTree, sample: Sample, most_work: i64) -> vec[i64]:
    """A state is the longest context that fits the past. Empty where the graph is too large."""
    contexts = _closed_contexts(tree)
    work: i64 = 20 * len(contexts) * sample.symbols.size
    if not contexts or not has_room(len(contexts), sample) or work > most_work:
        return vec[i64]()
    # A trie of the contexts: the longest one that fits is found by walking down it.
    below: list[dict[int, int]] = [{} for _ in contexts]
    numbers = {context: number for number, context in enumerate(contexts)}
    for context in contexts[1:]:
        below[numbers[context[:-1]]][context[-1]] = numbers[context]
    targets = vec[i64]()
    for context in contexts:
        for event in sample.symbols.events:
            action = action_of(event)
            state = 0 if action == GAP else below[0].get(response_of(event), 0)
            if state != 0 and (tree.stride == 1 or action == START):
                deeper = below[state].get(action, 0)
                state = state if deeper == 0 else deeper if action == START else _longest(below, deeper, context)
            elif state != 0:
                state = _longest(below, state, context)
            targets = append(targets, state)
    sample.work += work
    return targets


def _longest(below: list[dict[int, int]], state: int, words: Words) -> int:
    for word in words:
        deeper = below[state].get(word, 0)
        if deeper == 0:
            break
        state = deeper
    return state


def _closed_contexts(tree: WeightedTree) -> list[Words]:
    """The contexts under favoured splits, and what each was before its latest events. Shortest first."""
    store = tree.store
    found: set[Words] = {()}
    pending: list[tuple[int, Words]] = [(node, ()) for node in store.children.as_dict(ROOT).values()]
    for node, words in pending:
        if tree.odds[node] < 1.0:
            if store.children.size(node) > MOST_STATES:
                return []
            for key, child in store.children.as_dict(node).items():
                if key != GAP:
                    longer = (*words, key)
                    pending.append((child, longer))
                    found.update([longer[skip:] for skip in range(0, len(longer), 3 - tree.stride)])
            if len(found) > MOST_STATES:
                return []
    return sorted(sorted(found), key=len)
