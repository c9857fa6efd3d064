import itertools
import json
import re
from pathlib import Path

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from histree.protocol.connection import Connection
from histree.protocol.errors import LocalProtocolError, RemoteProtocolError, Side
from histree.protocol.framing import MAX_MESSAGE_BYTES, MAX_MESSAGE_NESTING, Framer
from histree.protocol.messages import Act, Bye, Hello, Ready, Reset, Respond, from_map
from histree.protocol.states import State
from tests.protocol.receiving import decode

HELLO = {"type": "hello", "version": 1, "actions": ["a", "b"], "resettable": True}
READY = {"type": "ready"}
REPLIES = [
    HELLO | {"name": "é" * 200, 7: {"unknown": [msgpack.ExtType(1, b"xyz")]}},
    {"type": "ready", "response": None, "allowed": ["a"]},
    {"type": "respond", "response": [2**64 - 1, -(2**63), 1.5, b"\xc1", list(range(20))]},
    {"type": "respond", "response": "", "done": True, "allowed": []},
    READY,
    {"type": "bye", "reason": "enough"},
]
STREAM = b"".join(map(msgpack.packb, REPLIES))
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def fault(*parts):
    with pytest.raises(RemoteProtocolError) as caught:
        decode([part if isinstance(part, bytes) else msgpack.packb(part) for part in parts])
    assert caught.value.side is Side.ENVIRONMENT
    return caught.value


def test_every_split_of_a_stream_gives_the_same_messages():
    expected = [
        Hello(("a", "b"), resettable=True, name="é" * 200),
        Ready(None, ("a",)),
        Respond((2**64 - 1, -(2**63), 1.5, b"\xc1", tuple(range(20)))),
        Respond("", True, ()),
        Ready(),
        Bye("enough"),
    ]
    for at in range(1, len(STREAM)):
        assert decode([STREAM[:at], STREAM[at:], b""]) == expected
    assert decode([bytes([byte]) for byte in STREAM]) == expected


def test_every_truncation_is_an_error_after_the_whole_messages():
    ends = list(itertools.accumulate(len(msgpack.packb(reply)) for reply in REPLIES))
    for at in range(1, len(STREAM)):
        seen = []
        with pytest.raises(RemoteProtocolError) as caught:
            decode([STREAM[:at], b""], seen)
        assert len(seen) == sum(end <= at for end in ends)
        assert caught.value.code == ("closed" if at in ends else "truncated")


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=40)
    | st.builds(bytes, st.sampled_from([0, 1, 300, 70_000]))
    | st.builds(msgpack.ExtType, st.just(5), st.builds(bytes, st.sampled_from([1, 2, 3, 4, 8, 16, 300, 70_000]))),
    lambda inner: st.lists(inner, max_size=20) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=25,
)


@settings(seeded, max_examples=100)
@given(st.lists(values, max_size=3), st.booleans())
def test_frames_end_where_msgpack_ends_them(contents, single_floats):
    frames = [msgpack.packb({"key": content}, use_single_float=single_floats and not content) for content in contents]
    framer = Framer()
    framer.buffer += b"".join(frames)
    assert list(iter(framer.next_frame, None)) == frames


KEYS = ["type", "version", "actions", "responses", "action_codes", "response_codes", "response", "allowed", "done"]
spoiled_maps = st.builds(
    lambda at, key, value: b"".join(msgpack.packb(r | {key: value} if n == at else r) for n, r in enumerate(REPLIES)),
    st.integers(0, 5),
    st.sampled_from(KEYS),
    values,
)
spoiled_bytes = st.builds(
    lambda at, junk: STREAM[:at] + junk + STREAM[at + len(junk) :], st.integers(0, len(STREAM)), st.binary(max_size=6)
)


@seeded
@given(st.binary(min_size=1) | spoiled_maps | spoiled_bytes)
def test_any_bytes_parse_or_raise_the_protocols_own_error(data):
    seen = []
    try:
        decode([data, b""], seen)
    except RemoteProtocolError:
        return
    assert isinstance(seen[-1], Bye) or seen[-1].done


@pytest.mark.parametrize(
    ("parts", "code", "words"),
    [
        ([b"Loading...\n"], "text", "'Loading...'"),
        ([[1, 2]], "framing", "map was expected"),
        ([b"\x81\xa1a\xc1"], "framing", "not valid msgpack"),
        ([b"\x81\xa1\xff\x01"], "framing", "UTF-8"),
        ([{}], "message", "no type"),
        ([{"type": "hi"}], "message", "'hi'"),
        ([{"type": "hello", "version": 2, "verbs": []}], "version", "version 2"),
        ([HELLO | {"version": True}], "version", "True"),
        ([HELLO | {"actions": []}], "alphabet", "empty"),
        ([HELLO | {"actions": "ab"}], "message", "array"),
        ([HELLO | {"actions": [1, True]}], "alphabet", "duplicate"),
        ([HELLO | {"responses": None}], "message", "leave the key out"),
        ([HELLO | {"action_codes": ["0", "01"]}], "alphabet", "prefix"),
        ([HELLO | {"action_codes": ["0"]}], "alphabet", "each of 2"),
        ([READY], "order", "hello was expected"),
        ([HELLO, READY | {"allowed": []}], "allowed", "empty"),
        ([HELLO, READY | {"allowed": ["c"]}], "allowed", "'c'"),
        ([HELLO | {"responses": [0]}, READY | {"response": None}], "response", "None"),
        ([HELLO, READY, {"type": "respond"}], "message", "no response"),
        ([HELLO, READY, {"type": "respond", "response": 0, "done": 1}], "message", "true or false"),
        ([HELLO, READY, {"type": "respond", "response": float("nan")}], "label", "finite"),
        ([HELLO, READY, {"type": "respond", "response": msgpack.ExtType(1, b"")}], "label", "extension"),
        ([HELLO, {"type": "error", "code": "x", "message": "on fire"}], "reported", "on fire"),
        ([b"\x81\xa1a\xdb\xff\xff\xff\xff"], "size", "16 MiB"),
        ([b"\x81\xa1a\xdd\x7f\xff\xff\xff"], "size", "16 MiB"),
        ([b"\x81\xa1a" + b"\x91" * 100_000], "nesting", "64"),
    ],
)
def test_each_fault_is_named(parts, code, words):
    error = fault(*parts)
    assert error.code == code
    assert words in str(error)


def test_the_limits_are_exact_and_hold_for_each_message():
    def padded(size):
        return msgpack.packb(READY | {"x": bytes(size - len(msgpack.packb(READY | {"x": bytes(2**16)})) + 2**16)})

    def nested(depth):
        return msgpack.packb(READY | {"x": json.loads("[" * (depth - 1) + "]" * (depth - 1))})

    hello, respond = msgpack.packb(HELLO), msgpack.packb({"type": "respond", "response": 0})
    assert len(decode([hello + padded(MAX_MESSAGE_BYTES) + respond])) == 3
    assert fault(hello, padded(MAX_MESSAGE_BYTES + 1)).code == "size"
    assert len(decode([hello + nested(MAX_MESSAGE_NESTING)])) == 2
    assert fault(hello, nested(MAX_MESSAGE_NESTING + 1)).code == "nesting"


def joined(resettable, *messages):
    ends = {side: Connection(side) for side in Side}
    for message in (Hello((0,), resettable=resettable), *messages):
        sender = Side.LEARNER if isinstance(message, Reset | Act) else Side.ENVIRONMENT
        assert list(ends[sender.peer].receive(ends[sender].send(message))) == [message]
    assert ends[Side.LEARNER].state is ends[Side.ENVIRONMENT].state
    return ends


@pytest.mark.parametrize("resettable", [False, True])
@pytest.mark.parametrize("turns", range(5))
@pytest.mark.parametrize("side", Side)
def test_each_side_may_send_only_what_the_table_lists(resettable, turns, side):
    may = {
        Side.LEARNER: [{Reset}, set(), {Act, Reset} if resettable else {Act}, set(), {Reset} if resettable else set()],
        Side.ENVIRONMENT: [set(), {Ready}, set(), {Respond}, set()],
    }[side][turns] | {Bye}
    for message in Hello((0,)), Reset(), Ready(), Act(0), Respond(0), Bye():
        end = joined(resettable, *[Reset(), Ready(), Act(0), Respond(0, done=True)][:turns])[side]
        if type(message) in may:
            assert end.send(message)
        else:
            with pytest.raises(LocalProtocolError) as caught:
                end.send(message)
            assert caught.value.side is side


def test_a_failure_is_for_good():
    learner = joined(True, Reset(), Ready(), Act(0), Respond(0), Act(0))[Side.LEARNER]
    respond = msgpack.packb({"type": "respond", "response": 0})
    for data in b"?", respond:
        with pytest.raises(RemoteProtocolError, match="wrote '\\?'"):
            list(learner.receive(data))
    assert learner.recognise(respond) is None
    with pytest.raises(LocalProtocolError):
        learner.send(Bye())


def test_a_remembered_message_is_still_held_to_its_turn():
    act = Act(0)
    learner = joined(True, Reset(), Ready(), act, Respond(0))[Side.LEARNER]
    respond = msgpack.packb({"type": "respond", "response": 0})
    assert learner.recognise(respond) is None
    learner.send(act)
    assert learner.recognise(respond) == Respond(0)
    learner.send(act)
    with pytest.raises(LocalProtocolError):
        learner.send(act)


def test_the_learner_may_hang_up_between_requests():
    environment = joined(False, Reset(), Ready())[Side.ENVIRONMENT]
    assert list(environment.receive(b"")) == []
    assert environment.state is State.CLOSED


def test_the_bytes_in_the_docs_are_those_of_a_legal_run():
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    examples = re.findall(r"^([EL]) (\{.*\})\n((?:  .*\n)+)", page, re.MULTILINE)
    ends = {"E": Connection(Side.ENVIRONMENT), "L": Connection(Side.LEARNER)}
    for sender, text, digits in examples:
        data, message = bytes.fromhex(digits), from_map(json.loads(text))
        assert msgpack.unpackb(data) == json.loads(text)
        assert ends[sender].send(message) == data
        assert list(ends["L" if sender == "E" else "E"].receive(data)) == [message]
    assert ends["E"].state is State.CLOSED


@pytest.mark.parametrize("id_first", [False, True])
def test_every_reply_must_bear_its_request_s_number_once_the_first_did(id_first):
    learner, act = Connection(Side.LEARNER, numbering=True), Act("a")
    list(learner.receive(msgpack.packb({"type": "hello", "version": 1, "actions": ["a"]})))

    def answer(request, reply, lag=0):
        number = {"id": msgpack.unpackb(learner.send(request))["id"] - lag}
        data = msgpack.packb(number | reply if id_first else reply | number)
        return learner.recognise(data) or next(learner.receive(data))

    answer(Reset(), {"type": "ready"})
    assert [answer(act, {"type": "respond", "response": n % 3}).response for n in range(300)] == [0, 1, 2] * 100
    with pytest.raises(RemoteProtocolError, match="the id 45 came where request 301 was waiting"):
        answer(act, {"type": "respond", "response": 0}, lag=256)


def test_an_environment_s_end_echoes_whatever_number_comes():
    environment, respond = Connection(Side.ENVIRONMENT), Respond(0)
    environment.send(Hello(("a",)))
    list(environment.receive(msgpack.packb({"type": "reset"})))
    assert msgpack.unpackb(environment.send(Ready())) == {"type": "ready"}
    for number in 5, 6, 7, None, 8, None, 2**40, 0, 1:
        data = msgpack.packb({"type": "act", "action": "a"} | ({} if number is None else {"id": number}))
        assert (environment.recognise(data) or next(environment.receive(data))) == Act("a")
        assert msgpack.unpackb(environment.send(respond)).get("id") == number
