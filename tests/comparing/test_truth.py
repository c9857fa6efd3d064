import math
from collections import Counter

import pytest

import histree
from histree import NOTHING, UNSEEN
from histree.adapters.worlds.table import tabulate
from histree.comparing import Probes


class Rule:
    """A model made from a function of the episode so far and the action."""

    def __init__(self, predict):
        self._predict = predict

    def cursor(self):
        return self

    def start(self, first):
        self.history = [(histree.RESET, first)]

    def advance(self, action, response):
        self.history.append((action, response))

    def predict(self, action):
        return self._predict(self.history, action)


def probes_of(name):
    return Probes(histree.world(name).known_table())


def test_the_true_rule_misses_nothing():
    def flicker(history, action):
        light = 0 if action == "left" else 1 if history[-1][1] == "dark" else 4 / 9
        return {"light": light, "dark": 1 - light}

    assert probes_of("flicker").score(Rule(flicker)) == pytest.approx(0, abs=1e-12)


def test_a_coin_misses_what_arithmetic_says():
    entropy = -(4 / 9) * math.log2(4 / 9) - (5 / 9) * math.log2(5 / 9)
    coin = Rule(lambda *_: {"light": 0.5, "dark": 0.5})
    assert probes_of("flicker").score(coin) == pytest.approx((3 + 1 - entropy) / 4)


def test_ruling_out_what_can_happen_misses_without_bound():
    assert probes_of("noise").score(Rule(lambda *_: {"a": 1.0})) == math.inf


def test_the_chance_of_an_unseen_response_is_not_counted_twice():
    assert probes_of("noise").score(Rule(lambda *_: {"a": 0.25, UNSEEN: 0.75})) == pytest.approx(0, abs=1e-12)


def test_probes_end_equally_often_in_states_that_chance_never_reaches():
    assert Counter(probe.events[-1][1] for probe in probes_of("ladder").probes) == dict.fromkeys(range(20), 10)


def test_the_truth_about_a_hidden_state_is_its_posterior():
    def law(side, _):
        return [(0.8, side, side), (0.2, side, -side)]

    def bayes(history, _):
        odds = 4.0 ** sum(response for _, response in history[1:])
        plus = (0.8 * odds + 0.2) / (odds + 1)
        return {1: plus, -1: 1 - plus}

    table = tabulate("tiger", ["listen"], [(0.5, 1, NOTHING), (0.5, -1, NOTHING)], law, resettable=True)
    assert Probes(table).score(Rule(bayes)) == pytest.approx(0, abs=1e-9)


def test_probes_take_only_allowed_actions_and_stay_within_an_episode():
    moves = {(0, "a"): [(1.0, 1, "on")], (1, "b"): [(0.5, 1, "on"), (0.5, 0, "over", True)]}
    table = tabulate("t", "ab", [(1.0, 0, "off")], lambda *key: moves.get(key, []), resettable=True)
    for probe in Probes(table).probes:
        assert probe.events == [("a", "on"), *[("b", "on")] * 99][: len(probe.events)]
        assert probe.laws == ({"b": {"on": 0.5, "over": 0.5}} if probe.events else {"a": {"on": 1.0}})
