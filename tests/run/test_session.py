import msgpack
import pytest

from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.words.labels import RESET
from histree.protocol.errors import ProtocolError, RemoteProtocolError
from histree.protocol.messages import Hello
from histree.run.conversation import Conversation
from histree.run.lines import LineDialogue
from histree.run.replies import Lines
from histree.run.session import DEFAULT_STEPS, STOP, Session

HELLO = msgpack.packb({"type": "hello", "version": 1, "actions": ["a"], "responses": [0, 1]})
READY = msgpack.packb({"type": "ready"})
RESPOND = msgpack.packb({"type": "respond", "response": 1})
BYE = msgpack.packb({"type": "bye"})


def started(session, hello):
    worker = session.join(hello)
    assert worker.request() is RESET
    worker.started()
    return worker


def acting(session, **options):
    conversation = Conversation(session, **options)
    conversation.receive(HELLO)
    assert msgpack.unpackb(conversation.receive(READY)) == {"type": "act", "action": "a"}
    return conversation


def test_workers_share_one_budget_and_an_unanswered_step_returns_to_it():
    session = Session(2)
    first, second, third = (started(session, Hello((0,))) for _ in range(3))
    assert [first.request(), second.request(), third.request()] == [0, 0, STOP]
    first.answered(0, "x")
    second.unanswered()
    assert third.request() == 0
    assert session.learner.steps == 1


def test_the_budget_has_a_default_only_without_seconds():
    assert Session().steps == DEFAULT_STEPS
    session = Session(seconds=5)
    worker = started(session, Hello((0,)))
    session.requested = 10 * DEFAULT_STEPS
    session.tick(100), session.tick(104.9)
    assert worker.request() == 0
    session.tick(105)
    assert worker.request() is STOP


def test_checkpoints_come_at_intervals_that_stretch_when_saving_is_slow():
    session = Session(checkpoint_seconds=4)
    worker, due = started(session, Hello((0,))), []
    for now in range(60):
        worker.answered(0, 0)
        if session.tick(now):
            due.append(now)
            session.checkpointed(took=0 if now < 9 else 1)
    assert due == [1, 5, 9, 30, 51]


def test_only_the_first_reset_has_a_seed_and_no_seed_is_used_twice():
    session = Session(seed=7)
    workers = [session.join(Hello((0,))) for _ in range(3)]
    seeds = [worker.take_seed() for worker in workers]
    assert seeds[0] == 7
    assert workers[0].take_seed() is None
    workers[0].answered(0, 0)
    resumed = Session(learner=session.learner, seed=7)
    seeds += [resumed.join(Hello((0,))).take_seed() for _ in range(3)]
    assert len(set(seeds)) == 6


def test_done_ends_the_run_of_an_environment_that_cannot_reset():
    for resettable, request in (True, RESET), (False, STOP):
        worker = started(Session(), Hello((0,), resettable=resettable))
        worker.take_seed()
        worker.answered(0, 0, done=True)
        assert worker.request() is request


def test_workers_must_be_copies_of_one_environment():
    session = Session()
    session.join(Hello((0, 1)))
    with pytest.raises(ProtocolError, match="differs"):
        session.join(Hello((0, 2)))


def test_the_codes_in_hello_become_the_engines_words():
    hello = {"type": "hello", "version": 1, "actions": [0, 1, 2], "responses": ["x", "y", "z"]}
    codes = {"action_codes": ["11", "0", "10"], "response_codes": ["0", "10", "11"]}
    session = Session()
    Conversation(session).receive(msgpack.packb(hello | codes))
    assert list(session.learner.action_codes) == codes["action_codes"]
    assert session.learner.model().predict([], 0) == pytest.approx({"x": 0.5, "y": 0.25, "z": 0.25})


@pytest.mark.parametrize("rest", [RESPOND, RESPOND[:3]])
def test_a_second_answer_is_never_taken_for_the_next(rest):
    session = Session()
    conversation = acting(session)

    def feed():
        assert conversation.receive(RESPOND + rest) == b""
        conversation.receive(RESPOND[3:])

    with pytest.raises(RemoteProtocolError, match="answered twice"):
        feed()
    assert session.learner.steps == 1


def test_an_answer_left_over_after_bye_is_a_fault_and_other_noise_is_not():
    for leftover in RESPOND, b"Goodbye\n":
        conversation = acting(Session(1))
        assert conversation.receive(RESPOND) == BYE
        if leftover is RESPOND:
            with pytest.raises(RemoteProtocolError, match="answered twice"):
                conversation.receive(leftover)
        else:
            assert conversation.receive(leftover) == b""


def test_an_action_answered_by_bye_is_not_learned():
    session = Session()
    conversation = acting(session)
    assert conversation.receive(BYE) == b""
    assert conversation.finished
    assert (session.learner.steps, session.requested, session.departure) == (0, 0, "said bye.")


def test_the_timeout_runs_from_each_request_and_a_trickle_does_not_put_it_off():
    conversation = acting(Session(), timeout=10)
    conversation.tick(0), conversation.tick(9)
    conversation.receive(RESPOND)
    conversation.tick(11), conversation.tick(20)
    conversation.receive(RESPOND[:1])
    with pytest.raises(RemoteProtocolError, match="timed out"):
        conversation.tick(21)


def test_a_greeting_that_comes_alone_is_not_learned_as_an_answer():
    session = Session(policy="random")
    dialogue = LineDialogue(session, Lines(["a"]))
    dialogue.begin()
    assert dialogue.receive(b"Welcome\n") + dialogue.tick(0) + dialogue.tick(0.1) == b""
    with pytest.raises(ProtocolError, match="--greeting"):
        dialogue.receive(b"answer\n")
    assert session.learner.steps == 0


def fitted(actions, responses):
    learner = Learner(None)
    learner.observe_many(actions, responses)
    return learner


@pytest.mark.parametrize("responses", [None, (0, 1, 2)])
def test_a_model_of_text_goes_on_with_an_environment_of_numbers(responses):
    learner = fitted(["5", "6"] * 50, ["0", "1"] * 50)
    for _ in range(2):
        worker = Session(learner=learner).join(Hello((5, 6), responses))
        worker.started(allowed=[6])
        assert worker.request() == 6
        before = learner.bits
        worker.answered(5, 0), worker.answered(6, 1)
        assert learner.bits - before < 1
        worker.answered(6, 2)
        assert (learner.actions, learner.responses) == (("5", "6"), ("0", "1", 2))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: fitted(["LEFT"], [0]), "'LEFT'.*'left'"),
        (lambda: fitted([None], [0]), "--action"),
        (lambda: fitted(["left"], ["x"]), "responses"),
    ],
)
def test_a_model_of_another_world_is_refused_unchanged(make, words):
    learner = make()
    before = learner.to_bytes()
    with pytest.raises(InputError, match=words):
        Session(learner=learner).join(Hello(("left",), (0, 1)))
    assert learner.to_bytes() == before


def test_an_option_that_cannot_change_is_not_ignored():
    with pytest.raises(InputError, match="depth 16"):
        Session(learner=Learner([0]), depth=3)


def test_a_callers_own_learner_keeps_its_closed_alphabet_and_may_forgo_resets():
    learner = Learner([0], ["x"])
    Session(learner=learner, resettable=False).join(Hello((0,), resettable=True))
    assert (learner.open_responses, learner.options.resettable) == (False, False)
