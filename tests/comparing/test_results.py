import csv
import math
import random
from xml.etree import ElementTree

import pytest

from histree.comparing import Comparison
from histree.comparing.series import Series, interval


def comparison(world="w"):
    scores = {0: [1.0, 0.0], 1: [0.3, 0.05], 2: [1.0, 0.4]}
    return Comparison([Series(world, "curious", "missing information", [100, 200], scores)], target=0.1)


@pytest.mark.parametrize("seeds", [2, 5, 6, 20])
def test_an_interval_holds_the_true_mean_95_times_in_100(seeds):
    draw = random.Random(0).gauss
    intervals = [interval([draw(1000, 1) for _ in range(seeds)]) for _ in range(2000)]
    assert sum(each.low < 1000 < each.high for each in intervals) / 2000 == pytest.approx(0.95, abs=0.015)


def test_one_seed_gives_no_interval():
    assert interval([2.0]) == (2.0, None, None)


def test_steps_to_learn_are_interpolated_and_a_failure_counts_against_the_median():
    assert comparison().series[0].steps_to(0.1) == pytest.approx([190, 180, math.inf])
    (row,) = comparison().summary()
    assert (row["learned"], row["steps_to_learn"], row["mean"]) == (2, 190, pytest.approx(0.15))


def test_the_name_of_a_world_stays_text():
    hostile = comparison("=<script>\x1b[2J.dot")
    assert "<script>" not in hostile.html()
    assert "\x1b" not in str(hostile)
    assert next(csv.DictReader(hostile.curves_csv().splitlines()))["world"].startswith("'=")


def test_the_page_draws_a_falling_curve_inside_its_band():
    page = comparison().html()
    chart = ElementTree.fromstring(page[page.index("<svg") : page.index("</svg>") + 6])

    def depths(tag):
        return [float(point.split(",")[1]) for point in chart.find(tag).get("points").split()]

    (first, last), (low, _, _, high) = depths("polyline"), depths("polygon")
    assert high < first < last <= low
