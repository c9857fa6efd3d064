import random
from statistics import mean

from histree.engine.learner import Learner
from histree.engine.words.labels import NOTHING, RESET


def counter_with_a_coin(steps, seed):
    """A hidden count of three, and a coin that is a little less fair right after it showed heads."""
    chance, count, response = random.Random(seed), 0, None
    learner = Learner(["idle", "count", "toss"])
    learner.start()
    for action in chance.choices(learner.actions, k=steps):
        count = (count + (action == "count")) % 3
        if action == "toss":
            response = "heads" if chance.random() < (0.62 if response == "heads" else 0.5) else "tails"
        else:
            response = "ring" if action == "count" and count == 0 else "quiet"
        learner.observe(action, response)
    return learner.model()


def test_a_difference_too_slight_for_a_state_is_still_predicted():
    model = counter_with_a_coin(30_000, seed=0)

    def heads_after(last):
        pasts = [[("count", "ring"), *[("count", "quiet")] * count, ("toss", last)] for count in range(3)]
        return mean(model.predict(past, "toss")["heads"] for past in pasts)

    assert model.machine().states == 3
    assert abs(heads_after("heads") - 0.62) < 0.04  # three standard errors; one rate for both would be about 0.52
    assert abs(heads_after("tails") - 0.5) < 0.04


def test_one_episode_does_not_make_the_start_certain():
    model = counter_with_a_coin(3_000, seed=0)
    assert model.machine().states == 3
    assert 0.05 < model.predict([(RESET, NOTHING)], "count")["ring"] < 0.5
