"""Coverage-guided fuzzing, which is no part of the test suite. It needs atheris, and sees into an uncompiled engine.

    python -m tests.fuzz wire|model CORPUS_FOLDER -max_total_time=300 -timeout=20

Any bytes must either be taken, or raise the project's own error.
"""

import functools
import struct
import sys
from contextlib import suppress
from pathlib import Path

import atheris
import msgpack

with atheris.instrument_imports(include=["histree"]):
    import histree
    from histree.adapters.responder import Responder
    from histree.engine.errors import InputError, ModelFileError
    from histree.engine.learner import Learner
    from histree.engine.options import POLICIES
    from histree.engine.saving.fields import seal
    from histree.protocol.errors import RemoteProtocolError
    from tests.protocol.receiving import decode


class Echo:
    actions = (0, "a", (1, None))

    def reset(self, seed):
        return 0

    def step(self, action):
        return histree.Step(action, done=action == 0)


def decoded(chunks):
    messages = []
    try:
        decode([*chunks, b""], messages)
    except RemoteProtocolError as error:
        return messages, error.code
    return messages, None


def fuzz_wire(data):
    pieces = [data[at : at + 3] for at in range(0, len(data), 3)]
    assert decoded([data] if data else []) == decoded(pieces)
    responder = Responder(Echo())
    responder.begin()
    for piece in [*pieces, b""]:
        if not responder.finished:
            responder.receive(piece)
    assert responder.finished


def wire_seeds():
    hello = {"type": "hello", "version": 1, "actions": [0, "a"], "resettable": True, "name": "n"}
    codes = {"responses": [1.5, None, [b"x", True]], "action_codes": ["0", "1"], "response_codes": ["0", "10", "11"]}
    replies = [{"type": "ready", "allowed": [0]}, {"type": "respond", "response": None, "done": True}, {"type": "bye"}]
    requests = [{"type": "reset", "seed": 2**40}, {"type": "act", "action": [1, None]}, {"type": "act", "action": 0}]
    error = {"type": "error", "code": "x", "message": "y"}
    for stream in [hello | codes, *replies], [hello, *replies[:2], error], requests:
        yield b"".join(map(msgpack.packb, stream))


def use(learner, steps):
    """In a world with a hidden counter, which only a state machine can learn."""
    count = 0
    for _ in range(steps):
        action = learner.act()
        if action is histree.RESET:
            learner.start()
            count = 0
        else:
            count += action == "a"
            learner.observe(action, "xy"[action == "a" and count % 3 == 0])


@functools.cache
def saved_bodies():
    bodies = []
    for policy, steps in [*((policy, 30) for policy in POLICIES), *(("curious", n) for n in (65, 130, 260))]:
        for options in {"resettable": True}, {"responses": ["x", "y", "z"], "response_codes": ["0", "10", "11"]}:
            learner = Learner(["a", "b"], policy=policy, depth=3, **options)
            use(learner, steps)
            bodies.append(msgpack.unpackb(learner.to_bytes())[-1])
    return bodies


def places(fields):
    """Each value of a saved model, as its container and its key."""
    for key in fields if isinstance(fields, dict) else range(len(fields)):
        yield fields, key
        if isinstance(fields[key], dict | list):
            yield from places(fields[key])


def spoiled(value, choices):
    numbers = [0, 1, 2, 3, -1, -2, 255, 2**31, 2**62 - 1, -(2**63), choices.ConsumeIntInRange(-3, 100)]
    floats = [0.0, -1.0, 1.0, 5e-324, 1e-300, 1e299, float("inf"), float("nan")]
    if choices.ConsumeIntInRange(0, 7) == 7:
        return choices.PickValueInList([None, True, "", "x", b"", [], [[]], {}, 1, 0.5])
    if isinstance(value, bytes) and len(value) >= 8:
        at = 8 * choices.ConsumeIntInRange(0, len(value) // 8 - 1)
        words = [b"", value[:8], *(struct.pack("q", n) for n in numbers), *(struct.pack("d", x) for x in floats)]
        return value[:at] + choices.PickValueInList(words) + value[at + 8 :]
    if isinstance(value, list):
        return choices.PickValueInList([value[1:], value + value[:1], value[::-1]])
    if isinstance(value, bool):
        return not value
    return choices.PickValueInList({float: floats, str: [*POLICIES, "paper", "default"]}.get(type(value), numbers))


def fuzz_model(data):
    """Raw bytes stop at the checksum, so the input also chooses edits to a true model, which is then sealed anew."""
    with suppress(ModelFileError):
        Learner.from_bytes(data)
    choices = atheris.FuzzedDataProvider(data)
    fields = msgpack.unpackb(choices.PickValueInList(saved_bodies()))
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        container, key = choices.PickValueInList(list(places(fields)))
        container[key] = spoiled(container[key], choices)
    try:
        learner = Learner.from_bytes(b"".join(seal(fields)))
    except ModelFileError:
        return
    with suppress(InputError):  # its labels may have been changed
        use(learner, 25)
    model = learner.model()
    model.contexts(), model.machine(), learner.to_bytes()


def model_seeds():
    yield from (b"".join(seal(msgpack.unpackb(body)))[:200] for body in saved_bodies())


def main():
    fuzz, seeds = {"wire": (fuzz_wire, wire_seeds), "model": (fuzz_model, model_seeds)}[sys.argv.pop(1)]
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
