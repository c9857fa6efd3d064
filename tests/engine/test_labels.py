import enum

import numpy as np
import pytest

from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.words.labels import ANY, NOTHING, RESET, UNSEEN

LABELS = [
    *["", "é\x00😀", "1", "RESET", "UNSEEN", b"1", b"", None, True, 0, -(2**63), 2**64 - 1, 0.5, 1e308],
    *[(), ("a",), (1, (None, b"x", ()))],
]


class Colour(enum.StrEnum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


@pytest.mark.parametrize("responses", [LABELS, None])
def test_every_kind_of_label_is_learned_and_saved_as_it_is(responses):
    learner = Learner(LABELS, responses)
    for label in LABELS * 5:
        learner.observe(label, label)
    restored = Learner.from_bytes(learner.to_bytes())
    assert repr(restored.actions) == repr(restored.responses) == repr(tuple(LABELS))
    for label in LABELS:
        prediction = restored.model().predict([], label)
        assert max(prediction, key=prediction.get) == label


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (np.int8(3), 3),
        (np.uint64(2**63), 2**63),
        (np.float32(0.5), 0.5),
        (np.float64(0.1), 0.1),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.bytes_(b"a"), b"a"),
        (np.array(7), 7),
        (np.array([[1, 2], [3, 4]]), ((1, 2), (3, 4))),
        ([1, [np.int64(2)]], (1, (2,))),
        ((np.array([1, 2]), "a"), ((1, 2), "a")),
        (bytearray(b"a"), b"a"),
        (Colour.RED, "red"),
        (Level.HIGH, 3),
    ],
)
def test_numpy_values_lists_and_subclasses_become_plain_labels(given, plain):
    learner = Learner([given])
    learner.observe(plain, given)
    learner.observe(given, plain)
    assert repr(learner.actions) == repr(learner.responses) == repr((plain,))


def test_labels_that_python_holds_equal_are_one():
    learner = Learner([1])
    for label in 1, True, 1.0:
        learner.observe(label, label)
    assert [context.counts for context in learner.model().contexts()] == [{1: 3}]


def test_none_is_a_first_response_and_nothing_is_not():
    learner = Learner("a")
    learner.start(None)
    learner.start()
    learner.start(NOTHING)
    assert learner.responses == (None,)
    assert learner.model().starts == {None: 1, NOTHING: 2}


def endless_list():
    endless = []
    endless.append(endless)
    return endless


@pytest.mark.parametrize(
    "value",
    [
        *[float("nan"), float("inf"), np.float32("nan"), (1, float("nan")), 2**64, -(2**63) - 1, "\ud800", 1j],
        *[{"a": 1}, {1}, object(), endless_list(), RESET, NOTHING, UNSEEN, ANY],
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_label_is_refused_and_changes_nothing(value):
    learner = Learner(None)
    before = learner.to_bytes()
    for call in lambda: Learner([value]), lambda: learner.observe("new", value), lambda: learner.observe(value, "new"):
        with pytest.raises(InputError, match="label"):
            call()
    assert learner.to_bytes() == before
