import random

import pytest

import histree
from histree.adapters.logs.writer import StepLog

SCRAPS = [*map(str.encode, ',;\t|"\n\r {}[]:#\0\ufeffé'), b"\xff", b'""', b"```", b"null", b"response", b"9" * 30]
SAMPLES = {
    "log.csv": b'episode,action,response\n1,a,x\n2,b,"y"\n1,a,\n2,b,x\n',
    "one.csv": b"sky\nsun\nrain\nsun\n",
    "log.jsonl": b'{"episode": 1, "action": "a", "response": [1, 2]}\n{"episode": 1, "action": "b", "response": 3}\n',
    "log.txt": b"a b, c\nabcabc\n",
}


def damaged(content, seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        data = bytearray(content)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 0, 1, 5, 500])] = rng.choice([b"", *SCRAPS])
        yield bytes(data)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*SAMPLES, "own.csv"])
def test_a_damaged_log_is_read_or_refused_by_name(tmp_path, name):
    path = tmp_path / name
    if name not in SAMPLES:
        with StepLog(path, histree.Learner(["a", 1])) as log:
            for worker in (0, 1, 0):
                log.start(worker)
                log.step(worker, "a", (1, b"x"))
    outcomes = set()
    for content in damaged(SAMPLES.get(name) or path.read_bytes(), 0, 100):
        path.write_bytes(content)
        try:
            outcomes.add(type(histree.fit(path, depth=1)))
        except histree.InputError as error:
            outcomes.add(name in str(error) or str(error))
    assert outcomes == {histree.Model, True}
