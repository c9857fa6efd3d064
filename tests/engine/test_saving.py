import random
import struct
import zlib

import msgpack
import pytest

from histree.engine.bit_engine import Engine
from histree.engine.errors import ModelFileError
from histree.engine.learner import Learner
from histree.engine.saving.envelope import FORMAT_VERSION
from histree.engine.words.labels import RESET

INTEGERS = [0, 1, 2, 3, 7, -1, -2, 255, 2**20 - 1, 2**20 - 2, 2**20 - 3, 2**31, 2**40, 2**62 - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 1.0, 5e-324, 1e-300, 1e17, 1e299, float("inf"), float("nan")]
STRANGERS = [None, True, "", "x", b"", b"odd", [], [[]], {}, 1, 2**64 - 1, 0.5]
MUTATIONS = 400


def sealed(body, version=FORMAT_VERSION):
    return msgpack.packb(["histree", version, zlib.crc32(body), body])


@pytest.fixture(scope="module")
def data(explored):
    return explored("fading light", 30, depth=0)[0].to_bytes()


def test_a_saved_learner_is_msgpack_with_a_name_a_version_and_a_checksum(data):
    name, version, checksum, body = msgpack.unpackb(data)
    assert (name, version, checksum) == ("histree", FORMAT_VERSION, zlib.crc32(body))


@pytest.mark.parametrize("container", [bytearray, memoryview])
def test_any_kind_of_bytes_loads(container, data):
    assert Learner.from_bytes(container(data)).to_bytes() == data


def test_a_file_cut_anywhere_is_refused_as_cut(data):
    for length in range(len(data)):
        with pytest.raises(ModelFileError, match="cut short"):
            Learner.from_bytes(data[:length])


def test_a_file_with_any_byte_changed_is_refused(data):
    chance = random.Random(0)
    bits = [*range(8 * 24), *(8 * at + chance.randrange(8) for at in range(24, len(data)))]
    for bit in bits:
        spoiled = bytearray(data)
        spoiled[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ModelFileError):
            Learner.from_bytes(spoiled)


def test_a_file_with_more_after_it_is_refused(data):
    with pytest.raises(ModelFileError, match="corrupt"):
        Learner.from_bytes(data + b"\n")


def test_a_newer_file_is_refused_with_advice_to_upgrade():
    with pytest.raises(ModelFileError, match=f"version {FORMAT_VERSION + 1}.*newer.*upgrade"):
        Learner.from_bytes(sealed(b"a layout yet to come", FORMAT_VERSION + 1))


@pytest.mark.parametrize("other", [b"action,response\n", b"\x80\x04N.", msgpack.packb({"a": 1}), "a.histree", None])
def test_what_is_no_model_is_refused_as_such(other):
    with pytest.raises(ModelFileError, match=r"not a histree model|is bytes"):
        Learner.from_bytes(other)


@pytest.mark.parametrize(
    "body", [b"", b"\xc1", b"\x01", b"\x80", b"\x81\x90\x01", b"\x91" * 5000, b"\xdd\xff\xff\xff\xff"], ids=len
)
def test_a_body_that_is_no_model_is_refused_despite_its_checksum(body):
    with pytest.raises(ModelFileError, match="corrupt"):
        Learner.from_bytes(sealed(body))


@pytest.mark.parametrize("change", [{"pending": "2"}, {"pending": 1}, {"pending": "0"}, {"asked": "11"}], ids=str)
def test_an_engine_with_a_wrong_word_is_refused(change, saved_fields):
    fields = saved_fields(Engine(["0", "1"], ["0", "10"])) | change
    with pytest.raises(ModelFileError):
        Engine.from_bytes(sealed(msgpack.packb(fields)))


def test_a_learners_bytes_are_no_engine(data):
    with pytest.raises(ModelFileError, match=r"Learner\.from_bytes"):
        Engine.from_bytes(data)


def places(fields, path=()):
    """Each value of a saved model, as its container and the keys that lead to it."""
    for key in fields if isinstance(fields, dict) else range(len(fields)):
        yield fields, (*path, key)
        if isinstance(fields[key], dict | list):
            yield from places(fields[key], (*path, key))


def mutated(value, chance):
    if chance.random() < 0.1:
        return chance.choice(STRANGERS)
    if isinstance(value, bytes) and len(value) >= 8:
        at = 8 * chance.randrange(len(value) // 8)
        flipped = (int.from_bytes(value[at : at + 8], "little") ^ 1 << chance.randrange(64)).to_bytes(8, "little")
        extreme = struct.pack("q", chance.choice(INTEGERS)), struct.pack("d", chance.choice(FLOATS))
        return value[:at] + chance.choice([b"", value[:8], value[-8:] * 2, flipped, *extreme]) + value[at + 8 :]
    if isinstance(value, list):
        return chance.choice([value[1:], value + value[:1], value[::-1]])
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return chance.choice([value // 2, value ^ 1, chance.choice(INTEGERS), chance.choice(INTEGERS)])
    return chance.choice(FLOATS if isinstance(value, float) else STRANGERS)


def use(learner, chance):
    for _ in range(60):
        history = learner.history(chance.randrange(2))
        action = history.act()
        if action is RESET:
            history.start()
        else:
            history.observe(action, chance.choice(learner.responses))
    model = learner.model()
    model.contexts(), model.machine(), model.starts, model.curve, learner.to_bytes()
    assert sum(model.predict([(model.actions[0], model.responses[0])], model.actions[0]).values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("counter", {"resettable": True, "response_codes": ["0", "10"]}),
        ("maze", {"responses": None}),
        ("episodes", {"memory": 2**16}),
    ],
)
def test_a_body_changed_under_a_true_checksum_is_refused_or_works(name, options, explored, saved_fields):
    learner, run = explored(name, 300, depth=3, **options)
    while saved_fields(learner)["work"]["learners"]["mdl"]["round"] is None:
        run.go(learner, 1)
    body, loaded = msgpack.packb(saved_fields(learner)), 0
    for seed in range(MUTATIONS):
        chance, fields = random.Random(seed), msgpack.unpackb(body)
        container, path = chance.choice(list(places(fields)))
        container[path[-1]] = mutated(container[path[-1]], chance)
        try:
            changed = Learner.from_bytes(sealed(msgpack.packb(fields)))
        except ModelFileError:
            continue
        loaded += 1
        try:
            use(changed, chance)
        except Exception as error:
            error.add_note(f"Seed {seed} changed {path}.")
            raise
    assert 0 < loaded < MUTATIONS
