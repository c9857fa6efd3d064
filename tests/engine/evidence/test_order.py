import random
from collections import Counter

import pytest

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import NO_RESPONSE, START, action_of, pack_event, response_of
from histree.engine.evidence.order import Shuffle, is_ordered
from histree.engine.learner import Learner

NEXT = {0: (0, 1), 1: (2, 3), 2: (0, 4), 3: (5, 1), 4: (4, 2), 5: (0, 3)}
END = 6


def visits(number, seed=0):
    chance, found = random.Random(seed), []
    for _ in range(number):
        pages = [chance.randrange(6)]
        while chance.random() > 0.15:
            pages.append(chance.choice(NEXT[pages[-1]]))
        found.append((*pages, END))
    return found


def archive_of(episodes):
    archive = Archive(2**30, 4096)
    for pages in episodes:
        for action, response in [(START, NO_RESPONSE), *((0, page) for page in pages)]:
            archive.add(pack_event(action, response, 0, 0))
    return archive


ORDERS = {"by length": len, "longest first": lambda pages: -len(pages), "by content": tuple}


@pytest.mark.parametrize("order", ORDERS)
def test_a_sorted_log_is_told_from_one_as_drawn(order):
    assert not is_ordered(archive_of(visits(2000)))
    assert is_ordered(archive_of(sorted(visits(2000), key=ORDERS[order])))


@pytest.mark.parametrize("number", [1, 40, 3000])
def test_a_shuffle_deals_each_episode_once(number):
    episodes = sorted(visits(number), key=len)
    shuffle, dealt = Shuffle(archive_of(episodes), 0), []
    while len(events := shuffle.deal()):
        dealt.append(tuple(response_of(event) for event in events if action_of(event) != START))
    assert Counter(dealt) == Counter(episodes)
    if number > 1000:
        assert sum(map(len, dealt[: number // 2])) == pytest.approx(sum(map(len, dealt)) / 2, rel=0.1)


def held_out_loss(episodes):
    learner = Learner([0])
    for pages in episodes:
        learner.start()
        learner.observe_many(None, pages)
    cursor, surprises = learner.model().cursor(), []
    for pages in visits(1000, seed=1):
        cursor.start()
        surprises += [cursor.advance(0, page) for page in pages]
    return sum(surprises) / len(surprises)


@pytest.mark.parametrize("order", ORDERS)
def test_the_order_of_a_logs_episodes_does_not_shape_the_model(order):
    episodes = visits(8000)
    assert held_out_loss(sorted(episodes, key=ORDERS[order])) == pytest.approx(held_out_loss(episodes), abs=0.02)
