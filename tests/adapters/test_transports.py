import csv
import os
import socket
import sys
from pathlib import Path

import msgpack
import pytest
import trio
import trio.testing

import histree
from histree.adapters.memory_wire import MemoryWire
from histree.adapters.transports.sockets import Address
from histree.engine.errors import InputError

WORLD = """
import random
import histree

print("a stray print, on import")

class World:
    actions = ["a", 1, (2, None)]

    def reset(self, seed):
        if seed is not None:
            self.random = random.Random(seed)
        return histree.Step(None, allowed=["a", (2, None)])

    def step(self, action):
        print("a stray print", end="")
        response = self.random.choice(["", 1, "1", None, b"x", [1.5, action]])
        return histree.Step(response, done=self.random.random() < 0.1, allowed=[1] if response == "" else None)

single = World()
if __name__ == "__main__":
    histree.serve(World())
"""
SPEC = "py:wire_world:World"
RUN = {"steps": 150, "seed": 5}


@pytest.fixture
def expected(shell, monkeypatch):
    Path("wire_world.py").write_text(WORLD)
    monkeypatch.syspath_prepend(os.getcwd())
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return outcome(SPEC)


def outcome(target):
    histree.explore(target, **RUN, out="m", log="log.csv", force=True)
    return written()


def written():
    assert histree.load("m").steps == RUN["steps"]
    return Path("log.csv").read_text(), Path("m").read_bytes()


def test_one_seed_gives_one_transcript_through_a_subprocess(expected):
    assert outcome([sys.executable, "-m", "histree", "serve", SPEC]) == expected
    assert outcome([sys.executable, "wire_world.py"]) == expected


@pytest.mark.parametrize("address", ["tcp://:0", "unix://s"])
def test_one_seed_gives_one_transcript_on_a_socket_from_either_end(shell, expected, address):
    server, at = shell.listening("serve", SPEC, "--listen", address)
    assert outcome(at) == expected
    server.terminate()
    assert server.wait(20) == 143
    assert not Path("s").exists()

    files = ("--out", "m", "--log", "log.csv", "--force")
    learner, at = shell.listening("explore", "--listen", address, "--steps", 150, "--seed", 5, *files)
    connect(at).close()  # a probe of the port
    assert shell.histree("serve", SPEC, "--connect", at).status == 0
    assert learner.wait(20) == 0
    assert written() == expected
    assert not Path("s").exists()


@pytest.mark.parametrize("chunk", [None, 7])
def test_one_seed_gives_one_model_on_the_wire_in_memory(expected, chunk):
    session = histree.Session(**RUN)
    trio.run(histree.explore_stream, session, MemoryWire(histree.world(SPEC), chunk))
    assert session.learner.to_bytes() == expected[1]


def connect(at):
    address = Address.parse(at)
    if address.port is not None:
        return socket.create_connection((address.place, address.port), 20)
    client = socket.socket(socket.AF_UNIX)
    client.connect(address.place)
    return client


@pytest.mark.parametrize("name", ["World", "single"])
def test_bad_clients_do_not_stop_serve(shell, expected, name):
    _, at = shell.listening("serve", f"py:wire_world:{name}", "--listen", "tcp://:0")
    assert at.startswith("tcp://127.0.0.1:")
    unknown_action = msgpack.packb({"type": "reset", "seed": 0}) + msgpack.packb({"type": "act", "action": "z"})
    for data in b"GET / HTTP/1.1\r\n", b"\xdf\xff\xff\xff\xff", unknown_action:
        with connect(at) as client, client.makefile("rb") as replies:
            client.sendall(data)
            assert list(msgpack.Unpacker(replies))[-1]["type"] == "error"
    with connect(at) as silent:
        silent.sendall(b"\x81")
        assert outcome(at) == expected


def test_listening_replaces_a_dead_socket_and_nothing_else(shell):
    with socket.socket(socket.AF_UNIX) as other:
        other.bind("s")
        other.listen()
        assert "Cannot listen" in shell.histree("explore", "--listen", "unix://s").err
    assert "no simulator connected" in shell.histree("explore", "--listen", "unix://s", "--timeout", 0.1).err
    Path("s").write_text("notes")
    assert shell.histree("explore", "--listen", "unix://s").status == 2
    assert Path("s").read_text() == "notes"


def test_an_address_with_no_host_is_on_loopback():
    assert {str(Address.parse(text)) for text in ("5000", ":5000", "tcp://:5000")} == {"tcp://127.0.0.1:5000"}
    assert Address.parse("tcp://[::1]:80") == Address("::1", 80)
    for text in "tcp://localhost", "tcp://localhost:70000", "unix://", "http://localhost:1":
        with pytest.raises(InputError, match="not an address"):
            Address.parse(text)


@pytest.mark.parametrize("kind", ["command", "world", "lines"])
def test_workers_share_the_steps_and_one_model(shell, kind):
    target = {
        "command": ["--", *shell.simulator("slow")],
        "world": ["py:examples.door:Door"],
        "lines": ["--lines", "--actions", "a,b", "--", "cat"],
    }[kind]
    result = shell.histree("explore", "--workers", 3, "--steps", 120, "--json", "--log", "log.csv", *target)
    assert (result.status, result.err, result.json()["steps"]) == (0, "", 120)
    with open("log.csv", newline="") as log:
        workers = {row["worker"] for row in csv.DictReader(log)} - {""}
    assert workers <= {"0", "1", "2"}
    assert len(workers) > 1 or kind == "world"  # one copy of a fast world may finish before the next has started


async def test_a_cancelled_stream_keeps_every_answered_step():
    class Counter:
        actions, steps = (0, 1), 0

        def step(self, action):
            self.steps += 1
            if self.steps == 10:
                scope.cancel()
            return action

    session = histree.Session()
    with trio.CancelScope() as scope:
        await histree.explore_stream(session, MemoryWire(Counter()))
    assert session.learner.steps == 9


async def test_a_silent_stream_raises_the_failure_itself_and_no_group(autojump_clock):
    stream, _ = trio.testing.memory_stream_pair()
    with pytest.raises(histree.EnvironmentFailure, match="no hello came within 30 s"):
        await histree.explore_stream(histree.Session(), stream)
