import math

import numpy as np
import pytest

import histree
from histree.report.numbers import interval, percent
from histree.report.trend import trend

STEPS = 20_000


def curve(bits):
    totals = np.cumsum(bits)
    marks = {round(2 ** (n / 8)) for n in range(200)} | {len(bits)}
    return [(steps, totals[steps - 1]) for steps in sorted(marks) if steps <= len(bits)]


def verdict(points):
    return trend(points, outcomes=10)


def noise(seed):
    return np.random.default_rng(seed).exponential(1, STEPS)


def test_steady_noise_is_seldom_taken_for_a_change():
    assert sum(verdict(curve(noise(seed))).direction == "level" for seed in range(100)) >= 90


@pytest.mark.parametrize(("slope", "direction"), [(-1, "improving"), (1, "worsening")])
def test_a_drift_is_seen_through_noise(slope, direction):
    drift = 1 + slope * np.linspace(0, 0.5, STEPS)
    assert {verdict(curve(noise(seed) + drift)).direction for seed in range(20)} == {direction}


def test_bursts_of_discovery_are_not_called_level():
    bits = np.zeros(STEPS)
    for begin in (2500, 3000, 3600, 4300, 5200, 6100, 7200, 8600, 10_200, 12_200, 17_000):
        bits[begin : begin + 50] = 6
    assert verdict(curve(bits)).direction == "unsettled"


def test_early_learning_does_not_count_as_still_improving():
    found = verdict(curve([5.0] * 3000 + [0.25] * 17_000))
    assert (found.direction, found.recent.rate) == ("level", pytest.approx(0.25))


@pytest.mark.parametrize("steps", [0, 1, 2, 50])
def test_a_short_run_gets_no_verdict(steps):
    assert verdict(curve([1.0] * steps) if steps else []).direction == "unknown"


@pytest.mark.parametrize(("world", "steps", "settled"), [("labyrinth", 300, False), ("constant", 5000, True)])
def test_a_flat_curve_is_not_called_settled_while_much_is_new(world, steps, settled):
    assert ("No longer improving" in str(histree.explore(world, steps))) == settled


def test_each_end_of_an_interval_is_where_the_score_test_rejects():
    for end in interval(81, 263):
        assert abs(81 / 263 - end) / math.sqrt(end * (1 - end) / 263) == pytest.approx(1.96, abs=1e-3)


def test_only_certainty_is_written_as_certain():
    assert [percent(p) for p in (1e-9, 0.004, 0.5, 0.996, 0.99999, 1)] == [
        "<0.1%",
        "0.4%",
        "50%",
        "99.6%",
        ">99.9%",
        "100%",
    ]
