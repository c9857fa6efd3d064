import copy
import tracemalloc

import pytest

import histree


@pytest.mark.parametrize("make", [lambda: histree.Learner(["0", "1"]), lambda: histree.Engine(["0", "1"], ["0", "1"])])
def test_every_copy_of_a_learner_gives_a_model_that_displays(make):
    learner = make()
    learner.observe("0", "1")
    for twin in learner, copy.deepcopy(learner), type(learner).from_bytes(learner.to_bytes()):
        assert type(twin) is type(learner)
        assert str(twin.model()).startswith("1 step, with 2 actions")


def test_a_saved_model_opens_as_a_learner_that_goes_on(tmp_path):
    model = histree.explore("toggle", 300)
    histree.save(model, tmp_path / "model")
    learner = histree.load(tmp_path / "model")
    assert (type(learner.model()), learner.model().machine()) == (histree.Model, model.machine())
    assert histree.explore("toggle", 50, learner=learner).steps == 350


def test_a_copy_of_a_model_displays():
    model = histree.explore("toggle", 300)
    assert str(copy.copy(model)) == str(model) != repr(model)


def test_save_says_which_argument_comes_first(tmp_path):
    with pytest.raises(histree.InputError, match="a Model first"):
        histree.save("model", histree.Learner(["a"]))


@pytest.mark.parametrize("coded", [False, True])
def test_a_batch_leaves_only_its_packed_events_behind(coded):
    learner, steps = histree.Learner([0, 1], depth=0, memory=2**20), [0, 1] * 10_000

    def feed():
        learner.observe_coded([0, 1], steps, [0, 1], steps) if coded else learner.observe_many(steps, steps)

    feed()
    tracemalloc.start()
    feed()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 8 * len(steps)
