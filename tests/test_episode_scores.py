import csv
import json
import math
import random

import pytest

import histree
from histree.adapters.logs import arrays
from histree.cli.main import run


def visits(count, seed=0):
    """A session logs in, browses, and ends after its third `close` in a row."""
    rng = random.Random(seed)
    return [["in", *rng.choices(["look", "buy"], [3, 1], k=rng.randint(1, 6)), *["close"] * 3] for _ in range(count)]


@pytest.fixture(scope="module")
def shop():
    return histree.fit(visits(1000), holdout=0.25)


def scored(model, log, **options):
    return histree.score(model, log, by="episode", **options).episodes


def test_a_session_cut_short_or_run_on_is_surprising_and_the_loss_is_the_same(shop):
    whole = visits(1, 5)[0]
    normal, *odd = scored(shop, [whole, whole[:-1], whole[:2], [], [*whole, "close"]])
    assert normal.worst < 4 < 10 < min(each.worst for each in odd)
    assert (normal.end, odd[0].end) == (pytest.approx(0, abs=0.01), odd[0].worst)
    cursor = shop.cursor()
    cursor.start()
    assert histree.score(shop, [whole[:-1]]).bits == pytest.approx(sum(cursor.advance(None, x) for x in whole[:-1]))


@pytest.mark.parametrize(
    ("length", "entropy"),
    [(lambda rng: 40, 0), (lambda rng: rng.choice([3, 25]), 1), (lambda rng: int(math.log(rng.random(), 0.5)) + 1, 2)],
)
def test_ends_cost_the_entropy_of_the_lengths(length, entropy):
    rng = random.Random(0)
    train, test = ([rng.choices("ab", k=length(rng)) for _ in range(1500)] for _ in range(2))
    result = histree.score(histree.fit(train), test, by="episode")
    assert (sum(each.bits for each in result.episodes) - result.bits) / 1500 == pytest.approx(entropy, abs=0.12)


def test_the_chances_of_all_episodes_sum_to_one():
    rng = random.Random(0)
    model = histree.fit([["a"] * rng.choice([0, 1, 1, 4]) for _ in range(40)])
    result = histree.score(model, [["a"] * length for length in range(300)], by="episode")
    steps = [histree.score(model, [["a"] * length]).bits if length else 0 for length in range(300)]
    assert sum(2 ** (own - each.bits) for each, own in zip(result.episodes, steps, strict=True)) == pytest.approx(1)


def test_an_end_may_hang_on_the_action_and_a_chosen_reset_is_none(tmp_path):
    class Door:
        actions = "wait", "leave"

        def reset(self, seed):
            return "hall"

        def step(self, action):
            return histree.Step("ok", done=action == "leave")

    model = histree.explore(Door(), 600, log=tmp_path / "log.csv")
    own = scored(model, tmp_path / "log.csv")
    assert [each.episode for each in own] == [str(number + 1) for number in range(model.resets)]
    assert max(each.worst for each in own) < 0.1
    left, waited = scored(model, [["ok"], ["ok"]], actions=[["leave"], ["wait"]])
    assert left.end < 0.1 < 8 < waited.end
    assert histree.fit(tmp_path / "log.csv", holdout=0.3).holdout.accuracy == 1


def test_batches_make_no_difference(shop, monkeypatch):
    episodes = visits(30, 1)
    flat, names = zip(*((page, name) for name, pages in enumerate(episodes) for page in pages), strict=True)
    expected = [(each.episode, each.steps, pytest.approx(each.bits), each.worst) for each in scored(shop, episodes)]
    monkeypatch.setattr(arrays, "BATCH_ROWS", 4)
    monkeypatch.setattr("histree.adapters.logs.episodes.BATCH_ROWS", 3)
    assert [(e.episode, e.steps, e.bits, e.worst) for e in scored(shop, flat, episodes=names)] == expected


def test_held_out_episodes_are_not_learned_and_are_scored_as_by_hand():
    episodes = [[f"visitor {number}", *pages] for number, pages in enumerate(visits(60))]
    model = histree.fit(episodes, holdout=0.2)
    held = [pages for pages in episodes if pages[0] not in model.responses]
    right = 0
    for pages in held:
        cursor = model.cursor()
        cursor.start()
        for page in pages:
            right += max(model.responses, key=cursor.predict(None).get) == page
            cursor.advance(None, page)
    steps = sum(map(len, held))
    assert (model.holdout.episodes, model.holdout.steps, model.resets) == (12, steps, 48)
    assert model.holdout.accuracy == right / steps
    assert model.holdout.bits_per_step == pytest.approx(histree.score(model, held).bits_per_step)


@pytest.mark.parametrize("normal", [None, visits(500, 2)])
def test_the_rate_of_false_alarms_is_the_one_asked_for(shop, normal):
    result = histree.score(shop, [*visits(3000, 3), ["in"]], false_alarms=0.1, normal=normal)
    assert 0.01 < len(result.alarms) / 3000 < 0.13
    assert result.alarms[-1].episode == 3000


def test_what_cannot_be_set_or_held_out_is_refused(shop, tmp_path):
    histree.save(shop, tmp_path / "m")
    grown = histree.fit(visits(5), learner=histree.load(tmp_path / "m"))
    for call, words in [
        (lambda: histree.score(shop, visits(1), false_alarms=0.001), "needs 999 held-out episodes"),
        (lambda: histree.score(grown, visits(1), false_alarms=0.1), "--normal, or fit the model with --holdout"),
        (lambda: histree.score(shop, ["in", "look"], by="episode"), "no episodes"),
        (lambda: histree.fit(list("abab"), holdout=0.2), "sets whole episodes aside"),
    ]:
        with pytest.raises(histree.InputError, match=words):
            call()


def test_the_command_line_goes_from_sessions_to_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, episodes in ("train.csv", enumerate(visits(300))), ("new.csv", [("=1+1", visits(1)[0]), ("-7", ["in"])]):
        (tmp_path / name).write_text("id,page\n" + "".join(f"{n},{page}\n" for n, own in episodes for page in own))
    assert run(["fit", "train.csv", "--response", "page", "--episode", "id", "--holdout", "--out", "m", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["holdout"]["episodes"] == 60
    assert run(["score", "m", "new.csv"]) == 0
    assert "most surprising ends" in capsys.readouterr().out
    assert run(["score", "m", "new.csv", "--by", "episode", "--out", "out.csv"]) == 0
    assert (tmp_path / "out.csv").read_text().startswith("episode,steps,bits,worst\n")
    assert (
        run(["score", "m", "new.csv", "--out", "out.csv"])
        == run(["score", "m", "new.csv", "--out", "m", "--force"])
        == 2
    )
    assert run(["score", "m", "new.csv", "--out", "out.csv", "--force", "--false-alarms", "2%"]) == 0
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["episode"], row["alarm"]) for row in rows] == [("'=1+1", "0"), ("-7", "1")]
