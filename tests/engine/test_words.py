import copy
import random

import pytest

from histree.engine.bit_engine import Engine
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.words.codes import Code, Word
from histree.engine.words.labels import RESET, UNSEEN

ACTIONS, RESPONSES = ["0", "1"], ["0", "10", "11"]


def new_engine(**options):
    return Engine(Code(ACTIONS), Code(RESPONSES), **options)


def test_an_action_is_emitted_only_when_a_response_is_whole():
    engine = new_engine()
    assert str(engine.act()) in ACTIONS
    assert engine.feed("1") == []
    assert engine.model().steps == 0
    (action,) = engine.feed("0")
    assert isinstance(action, Word)
    assert engine.model().steps == 1


@pytest.mark.parametrize("piece", [1, 2, 7, 1000])
@pytest.mark.parametrize("policy", ["curious", "random", "quick"])
def test_an_engine_acts_as_a_learner_with_the_same_codes_however_the_stream_is_cut(policy, piece):
    responses = random.Random(1).choices(range(3), k=200)
    learner = Learner("ab", range(3), action_codes=ACTIONS, response_codes=RESPONSES, seed=5, policy=policy)
    expected = [learner.act()]
    for response in responses:
        learner.observe(expected[-1], response)
        expected.append(learner.act())

    engine, stream = new_engine(seed=5, policy=policy), "".join(RESPONSES[response] for response in responses)
    words = [engine.act()]
    for at in range(0, len(stream), piece):
        words += engine.feed(stream[at : at + piece])
    assert ["ab"[int(str(word))] for word in words] == expected


def test_before_any_data_a_word_is_as_likely_as_its_length_says():
    assert new_engine().model().predict([], "0") == pytest.approx({"0": 0.5, "10": 0.25, "11": 0.25})
    assert Engine(ACTIONS, ["0", "10"]).model().predict([], "0") == pytest.approx({"0": 2 / 3, "10": 1 / 3})


def test_an_open_code_takes_any_natural():
    engine = Engine(Code(ACTIONS), Code())
    engine.act()
    assert len(engine.feed("0011000" + "1" + "0011000" + "01")) == 3
    assert set(engine.model().predict([], "0")) == {"0011000", "1", UNSEEN}


def test_actions_need_a_closed_code():
    with pytest.raises(InputError, match="closed"):
        Engine(Code(), Code(RESPONSES))


def test_an_engine_keeps_to_a_mask():
    engine = new_engine()
    assert {engine.act([Word("1")]) for _ in range(20)} == {Word("1")}


@pytest.mark.parametrize(
    "call",
    [
        lambda engine: engine.feed("0"),  # it would end a response to no action
        lambda engine: engine.feed("2"),
        lambda engine: engine.feed(b"0"),
        lambda engine: engine.observe("11", "0"),
        lambda engine: engine.observe("0", "1"),
        lambda engine: engine.start("111"),
        lambda engine: engine.act(["00"]),
        lambda engine: engine.act([]),
    ],
)
def test_a_refused_call_changes_nothing(call):
    engine = new_engine()
    engine.feed("1")
    before = engine.to_bytes()
    with pytest.raises(InputError):
        call(engine)
    assert engine.to_bytes() == before


def test_a_start_drops_an_unfinished_word():
    engine = new_engine()
    engine.act()
    engine.feed("1")
    engine.start()
    engine.act()
    engine.feed("0")
    assert [context.counts for context in engine.model().contexts()] == [{"0": 1}]


def test_a_reset_awaits_a_start_and_no_response():
    engine = new_engine(policy="random", resettable=True)
    engine.act()
    assert any(engine.feed("0") == [RESET] for _ in range(2000))
    with pytest.raises(InputError, match="answers no action"):
        engine.feed("0")
    engine.start()
    assert isinstance(engine.act(), Word)


@pytest.mark.parametrize("responses", [RESPONSES, None])
def test_an_engine_saved_within_a_word_goes_on_exactly(responses):
    code, chance = Code(responses), random.Random(2)
    engine, twin = Engine(ACTIONS, code), Engine(ACTIONS, code)
    assert engine.act() == twin.act()
    for bit in "".join(str(code.word(chance.randrange(3))) for _ in range(60)):
        twin = Engine.from_bytes(twin.to_bytes())
        assert twin.feed(bit) == engine.feed(bit)
    assert twin.to_bytes() == engine.to_bytes()


def test_words_codes_engines_and_models_can_be_deep_copied():
    engine = new_engine()
    word = engine.act()
    twin, twin_word, code, model = copy.deepcopy((engine, word, Code(RESPONSES), engine.model()))
    assert twin.feed("1011") == engine.feed("1011")
    assert (twin_word, [str(each) for each in code.words], model.steps) == (word, RESPONSES, 0)
