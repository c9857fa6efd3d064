import random

import pytest

from histree.engine.evidence.events import GAP, NO_RESPONSE, START, pack_event
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import FURTHEST, Window

DEPTH = 5


def record(window, position, action, response):
    window.add(pack_event(action, response, position.number, 0), position.latest)
    position.latest = window.now - 1


def through_the_first_break(words):
    """No path reads past a start or a gap."""
    words = list(words)
    return words[: next((index + 1 for index, word in enumerate(words) if word in (START, GAP)), len(words))]


def words_of(past):
    """Of (action, response) pairs, oldest first."""
    words = []
    for action, response in reversed(past[-DEPTH:]):
        words += [GAP] if action == GAP else [response, action]
    return through_the_first_break([*words, GAP][: 2 * DEPTH])


def words_in(window, time):
    return through_the_first_break(window.word_before(time, back) for back in range(2 * DEPTH))


@pytest.mark.parametrize("histories", [1, 4])
@pytest.mark.parametrize("capacity", [32, 1024])
def test_the_window_recalls_what_each_position_held_as_far_as_it_reaches(histories, capacity):
    chance, window = random.Random(0), Window(8 * capacity)
    positions, events = [Position(number, DEPTH) for number in range(histories)], []

    def past(number, since, until):
        return [event for history, event in events[since:until] if history == number]

    for now in range(600):
        position = chance.choice(positions)
        held = through_the_first_break(position.word(back) for back in range(2 * DEPTH))
        assert held == words_of(past(position.number, 0, now))
        step = chance.randrange(3), chance.randrange(4)
        (event,) = chance.choices([step, (START, 1), (START, NO_RESPONSE), (GAP, NO_RESPONSE)], [30, 1, 1, 1])
        record(window, position, *event)
        position.advance(*event)
        events.append((position.number, event))

    assert window.oldest() == max(0, 600 - capacity)
    for time in range(window.oldest(), 600):
        number, (action, _) = events[time]
        if action not in (START, GAP):
            assert words_in(window, time) == words_of(past(number, window.oldest(), time))


@pytest.mark.parametrize(("pause", "words"), [(FURTHEST - 1, [2, 1, GAP]), (FURTHEST, [GAP]), (FURTHEST + 1, [GAP])])
def test_after_a_long_pause_a_history_has_an_unknown_past_and_never_that_of_another(pause, words):
    window, slow, busy = Window(2**20), Position(0, DEPTH), Position(1, DEPTH)
    record(window, slow, 1, 2)
    for _ in range(pause):
        record(window, busy, 7, 7)
    record(window, slow, 0, 0)
    assert words_in(window, window.now - 1) == words
