import random

import numpy as np
import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import NOTHING


def assert_same_as_one_by_one(actions, responses):
    single, batched = Learner(None), Learner(None)
    bits = sum(single.observe(action, response) for action, response in zip(actions, responses, strict=True))
    assert batched.observe_many(actions, responses) == pytest.approx(bits)
    assert batched.to_bytes() == single.to_bytes()


@pytest.mark.parametrize("container", [list, tuple, np.array, lambda labels: np.array(labels, dtype=object)])
def test_many_steps_at_once_equal_one_by_one(container, run_in):
    assert_same_as_one_by_one(*map(container, run_in("maze").wander(1500)))


@pytest.mark.parametrize(
    "values",
    [
        np.array([127, -128, 0], np.int8),
        np.array([32767, -32768, 5], np.int16),
        np.array([255, 0], np.uint8),
        np.array([2**64 - 1, 2**64 - 3], np.uint64),
        np.array([2**63 - 1, -(2**63)]),
        np.array([300, 2, 1], ">i4"),
        np.array([True, False]),
        np.array([0.1, 2.0], np.float32),
        np.array([b"a", b"bc"]),
        np.array([[1, 2], [2, 1]]),
    ],
    ids=lambda values: f"{values.dtype}-{values.ndim}",
)
def test_arrays_of_any_type_and_stride_equal_one_by_one(values):
    column = values[np.random.default_rng(0).integers(len(values), size=200)]
    column.flags.writeable = False
    assert_same_as_one_by_one(column[::2], column[::-2])


def test_an_empty_batch_changes_nothing():
    assert_same_as_one_by_one([], [])
    assert_same_as_one_by_one(np.array([], int), np.array([], int))


def test_where_a_batch_is_split_does_not_matter(run_in):
    actions, responses = run_in("counter").wander(2000)
    whole, split = Learner(None), Learner(None)
    whole.observe_many(iter(actions), iter(responses))
    for at in range(0, 2000, 37):
        split.observe_many(actions[at : at + 37], responses[at : at + 37])
    assert split.to_bytes() == whole.to_bytes()


def test_a_single_action_may_be_left_out():
    named, unnamed = Learner(["tick"]), Learner(["tick"])
    named.observe_many(["tick"] * 11, "abracadabra")
    unnamed.observe_many(None, "abracadabra")
    assert unnamed.to_bytes() == named.to_bytes()


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@pytest.mark.parametrize("number", [0, 3])
def test_coded_steps_starts_and_gaps_equal_one_by_one(dtype, number):
    chance = random.Random(0)
    actions, responses = ["a", (1, 2), None, "unused"], [0.5, "x", b"y", "unused"]
    rows = [(chance.randrange(3), chance.randrange(3)) for _ in range(500)] + [(-1, -1), (-1, 2), (-2, 3)] * 10
    chance.shuffle(rows)
    single, batched, bits = Learner(None), Learner(None), 0
    history = single.history(number)
    for action, response in rows:
        if action == -2:
            history.skip()
        elif action == -1:
            history.start(NOTHING if response == -1 else responses[response])
        else:
            bits += history.observe(actions[action], responses[response])
    indexes = np.array(rows, dtype).T.copy()
    assert batched.observe_coded(actions, indexes[0], responses, indexes[1], number) == pytest.approx(bits)
    assert batched.to_bytes() == single.to_bytes()
    assert indexes.T.tolist() == [list(row) for row in rows]
