import math
import random
from collections import Counter

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import START, pack_event
from histree.engine.learners.far.columns import Columns
from histree.engine.learners.far.families import Family, parent_at, unrelated_fields
from histree.engine.words.parts import Parts

LABELS = [(x, y) for x in range(3) for y in "ab"]


@pytest.mark.parametrize("parents", [[(0, 0)], [(2, 3)], [(0, 2), (1, 0)], [(1, 1), (2, 2), (0, 0)]])
def test_a_fields_bits_are_those_of_a_plain_dirichlet_code(parents):
    chance, events, rows = random.Random(1), [], []
    for _ in range(40):
        episode = [(None, *chance.choice(LABELS))]
        for _ in range(chance.randrange(1, 12)):
            action = chance.randrange(2)
            episode.append((action, chance.randrange(3), "ab"[action] if chance.random() < 0.8 else "a"))
            given = tuple(episode[-1 - lag][source] if lag < len(episode) else None for source, lag in parents)
            rows.append((given, episode[-1][2]))
        events += [pack_event(START if a is None else a, LABELS.index((x, y)), 0, 0) for a, x, y in episode]
    parts = Parts(LABELS)
    parts.cover(len(LABELS))
    columns = Columns(vec[i64](events), parts, 2)
    columns.turn_to(1)
    family = columns.family(vec[i64]([parent_at(*parent) for parent in parents]), 0.0)

    def bits(strength):
        overall = Counter(value for _, value in rows)
        nats = sum(math.lgamma(n + strength) - math.lgamma(strength) for n in Counter(g for g, _ in rows).values())
        for (_, value), count in Counter(rows).items():
            each = strength * overall[value] / len(rows)
            nats -= math.lgamma(count + each) - math.lgamma(each)
        return nats / math.log(2)

    assert family.bits == pytest.approx(min(map(bits, (1 / 32, 1, 32))))
    assert family.bits == pytest.approx(bits(family.concentration))


@pytest.mark.parametrize(
    ("parents", "unrelated"),
    [
        ([[(0, 0)], [], []], [1, 2]),
        ([[(0, 0)], [], [(2, 0)]], [1, 2]),  # a number and its checksum
        ([[(2, 4)], [], []], [2]),
        ([[(3, 1)], [], [(2, 0)]], []),
        ([[(0, 0)], [(1, 0)], []], [2]),
    ],
)
def test_fields_are_unrelated_only_if_nothing_links_them_to_actions_or_other_steps(parents, unrelated):
    families = [Family(vec[i64]([parent_at(*each) for each in own]), 1.0, 0.0) for own in parents]
    assert unrelated_fields(families) == unrelated
