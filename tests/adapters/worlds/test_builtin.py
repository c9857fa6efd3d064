import json
import random
from collections import Counter

import pytest

import histree
from histree.adapters.worlds.builtin import WORLDS
from histree.cli.main import run


def walk(world, seed, steps=300):
    world.reset(seed)
    choose = random.Random(1).choice
    return [world.step(choose(world.actions)) for _ in range(steps)]


@pytest.mark.parametrize("name", WORLDS)
def test_one_seed_gives_one_run_within_the_alphabet(name):
    world = histree.world(name)
    responses = walk(world, 5)
    assert responses == walk(world, 5) == walk(histree.world(name), 5)
    assert set(responses) <= set(world.responses)


def test_another_seed_gives_other_luck():
    assert walk(histree.world("noise"), 1) != walk(histree.world("noise"), 2)


@pytest.mark.parametrize("name", WORLDS)
def test_no_state_is_a_trap(name):
    rows = WORLDS[name]().rows
    returning = {0}
    while more := {
        state
        for state, row in enumerate(rows)
        if state not in returning and any(way.state in returning for cell in row for way in cell)
    }:
        returning |= more
    assert len(returning) == len(rows)


def frequencies(name, key):
    world, choose = histree.world(name), random.Random(0).choice
    counts, last = Counter(), ("left", world.step("left"))
    for _ in range(40_000):
        event = (action := choose(world.actions)), world.step(action)
        counts[key(last), *event] += 1
        last = event
    return lambda *context: counts[*context, "light"] / (counts[*context, "light"] + counts[*context, "dark"])


def test_flicker_is_the_authors_first_world():
    light = frequencies("flicker", lambda last: last[1])
    assert (light("dark", "left"), light("light", "left"), light("dark", "right")) == (0, 0, 1)
    assert light("light", "right") == pytest.approx(4 / 9, abs=0.02)


def test_toggle_is_the_authors_second_world():
    light = frequencies("toggle", lambda last: last)
    assert light(("left", "dark"), "right") == pytest.approx(1 / 2, abs=0.02)
    assert (light(("right", "dark"), "right"), light(("right", "light"), "right")) == (1, 0)
    assert light(("right", "dark"), "left") == 0


def test_the_lock_opens_exactly_on_its_secret():
    keys = "".join(random.Random(0).choices("abc", k=3000))
    lock = histree.world("lock")
    assert [lock.step(key) == "open" for key in keys] == [keys[:end].endswith("cabb") for end in range(1, 3001)]


def test_cells_of_the_corridors_look_alike():
    table = WORLDS["corridors"]()
    assert (len(table.rows), len(table.responses)) == (11, 6)


def test_the_listing_names_every_world(capsys):
    assert run(["worlds"]) == 0
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines() if line} >= set(WORLDS)
    assert run(["worlds", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["maze"]["actions"] == ["north", "east", "south", "west"]


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("Mazes", {}, "Did you mean maze"),
        ("absent.dot", {}, "absent.dot: No such file"),
        ("tcp://127.0.0.1:1", {}, "is an address"),
        ("maze", {"actions": ["a"]}, "has its own actions"),
        ("maze", {"mapping": "math:pi"}, "--map needs a function"),
    ],
)
def test_a_wrong_name_or_option_is_explained(spec, options, message):
    with pytest.raises(histree.InputError, match=message):
        histree.world(spec, **options)


def test_an_unknown_action_is_refused():
    with pytest.raises(histree.InputError, match="does not allow 'up'"):
        histree.world("maze").step("up")
