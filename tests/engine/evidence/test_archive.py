import random

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.chunk import pack_chunk
from histree.engine.evidence.events import GAP, NO_RESPONSE, START, action_of, history_of, pack_event
from histree.engine.saving.fields import Saved


def some_events(number, actions, responses, histories=1, masks=1):
    chance = random.Random(number)
    marks = [(START, NO_RESPONSE), (GAP, NO_RESPONSE), (START, 0)]
    return [
        pack_event(
            *(
                chance.choice(marks)
                if chance.random() < 0.05
                else (chance.randrange(actions), chance.randrange(responses))
            ),
            chance.randrange(histories),
            chance.randrange(masks),
        )
        for _ in range(number)
    ]


def filled(events, budget, recent=64, novel=()):
    archive = Archive(budget, recent)
    for time, event in enumerate(events):
        archive.add(event)
        archive.charge(1.0, time in novel)
    return archive


def kept_times(archive):
    return [time for chunk in archive.chunks() if not chunk.lost for time in range(chunk.first(), chunk.end)]


@pytest.mark.parametrize("sizes", [(1, 1), (5, 9), (60_000, 1_000_000, 1024, 4096)])
@pytest.mark.parametrize("number", [0, 1, 63, 500])
def test_a_chunk_gives_back_its_events(number, sizes):
    events = some_events(number, *sizes)
    chunk = pack_chunk(vec[i64](events), 1000)
    assert list(chunk.events()) == events
    assert [chunk.event(time) for time in range(1000 - number, 1000)] == events


def test_an_event_of_small_alphabets_takes_about_a_byte():
    assert pack_chunk(vec[i64](some_events(4096, 4, 12)), 4096).bytes_used() < 1.1 * 4096


def test_within_its_budget_an_archive_has_every_event_after_a_save_too():
    events, twin = some_events(1000, 4, 12, 3), Archive(2**20, 64)
    twin.restore(Saved(filled(events, 2**20).dump()))
    assert twin.is_whole
    assert [twin.event(time) for time in range(twin.now)] == events
    assert twin.bits() == 1000


def test_past_its_budget_it_keeps_the_first_the_latest_the_new_and_a_fair_sample():
    events = some_events(64_000, 4, 12)
    archive = filled(events, 80_000, novel={20_000})
    times = kept_times(archive)
    assert sum(chunk.bytes_used() for chunk in archive.chunks()[:-1]) <= 80_000
    assert all(archive.event(time) == events[time] for time in times)
    assert {0, 20_000, *range(64_000 - 64, 64_000)} <= set(times)
    assert 0.35 < sum(time < 32_000 for time in times) / len(times) < 0.65


def test_each_history_has_a_gap_where_events_were_dropped():
    archive = filled(some_events(20_000, 4, 12, histories=3), 20_000)
    stand_ins = [list(chunk.events()) for chunk in archive.chunks() if chunk.lost]
    assert stand_ins
    for gaps in stand_ins:
        assert [(action_of(gap), history_of(gap)) for gap in gaps] == [(GAP, 0), (GAP, 1), (GAP, 2)]
