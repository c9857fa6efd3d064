"""Steps a second over each transport, beside Gymnasium's AsyncVectorEnv and a bare msgpack ping-pong.

    python -m benchmarks.wire

A rate counts the CPU time of both processes. It is the difference between a long run and a short one, so it leaves
out starting up, and is the median of three such pairs.
"""

from __future__ import annotations

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import msgpack

import histree
from benchmarks.tables import header, row
from benchmarks.usage import children_seconds

STEPS = 60_000
SERVE = [sys.executable, "-m", "histree", "serve"]

ECHO = """
import os, sys, msgpack
reader = writer = int(sys.argv[1]) if sys.argv[1:] else None
if reader is None:
    reader, writer = 0, 1
while data := os.read(reader, 65536):
    os.write(writer, msgpack.packb({"type": "respond", "response": msgpack.unpackb(data)["action"]}))
"""

SLOW = """
import os, time, msgpack
os.write(1, msgpack.packb({"type": "hello", "version": 1, "actions": [0, 1], "responses": [0, 1]}))
while (request := msgpack.unpackb(os.read(0, 65536)))["type"] != "bye":
    if request["type"] == "act":
        time.sleep(0.01)
    reply = {"type": "respond", "response": request["action"]} if request["type"] == "act" else {"type": "ready"}
    os.write(1, msgpack.packb(reply))
"""


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return time.process_time() + children_seconds()


def rate(run: Callable[[int], object], steps: int, clock: Callable[[], float] = cpu_seconds) -> float:
    def cost(count: int) -> float:
        began = clock()
        run(count)
        return clock() - began

    run(10)
    short = steps // 10
    return statistics.median((steps - short) / (cost(steps) - cost(short)) for _ in range(3))


def learner_alone(steps: int) -> None:
    world = histree.world("maze")
    learner = histree.Learner(world.actions, world.responses)
    world.reset(0)
    for _ in range(steps):
        action = learner.act()
        learner.observe(action, world.step(action))


def in_memory(steps: int) -> None:
    histree.explore("maze", steps)


def over_pipe(steps: int, world: str = "maze") -> None:
    histree.explore([*SERVE, world], steps)


def over_socket(steps: int, address: str) -> None:
    with subprocess.Popen([*SERVE, "maze", "--listen", address], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            histree.explore(server.stderr.readline().split()[-1], steps)
        finally:
            server.terminate()


def ping_pong(steps: int, reader: int, writer: int) -> None:
    for step in range(steps):
        os.write(writer, msgpack.packb({"type": "act", "action": step & 3}))
        msgpack.unpackb(os.read(reader, 65536))


def bare_pipe(steps: int) -> None:
    with subprocess.Popen([sys.executable, "-c", ECHO], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as echo:
        assert echo.stdout is not None
        assert echo.stdin is not None
        ping_pong(steps, echo.stdout.fileno(), echo.stdin.fileno())


def bare_tcp(steps: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        near = socket.create_connection(listener.getsockname())
        far = listener.accept()[0]
    for end in near, far:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with far, subprocess.Popen([sys.executable, "-c", ECHO, str(far.fileno())], pass_fds=[far.fileno()]), near:
        ping_pong(steps, near.fileno(), near.fileno())


def async_vector_env(steps: int) -> None:
    import gymnasium
    import numpy

    lake = gymnasium.make_vec("FrozenLake-v1", num_envs=1, vectorization_mode="async")
    lake.reset(seed=0)
    for action in numpy.random.default_rng(0).integers(4, size=(steps, 1)):
        lake.step(action)
    lake.close()


def slow_simulator_rate(workers: int) -> float:
    """Steps a second by the wall clock, with a simulator that sleeps for 10 ms in each."""
    explore = partial(histree.explore, [sys.executable, "-c", SLOW], workers=workers)
    return rate(explore, 200 * workers, time.perf_counter)


def print_transports() -> None:
    pipe, tcp = ("a bare ping-pong, pipe", rate(bare_pipe, STEPS)), ("a bare ping-pong, TCP", rate(bare_tcp, STEPS))
    loop = ("a plain loop of act and observe", rate(learner_alone, STEPS))
    header("Steps per CPU second.", "Learner choosing actions", "Ours", "Beside", "Theirs", "Ratio")

    def beside(name: str, run: Callable[[int], object], peer: tuple[str, float]) -> None:
        ours = rate(run, STEPS)
        row(name, f"{ours:,.0f}", peer[0], f"{peer[1]:,.0f}", f"{ours / peer[1]:.2f}")

    if find_spec("gymnasium"):
        gym = ("AsyncVectorEnv, one FrozenLake, no learner", rate(async_vector_env, STEPS // 4))
        beside("maze, subprocess", over_pipe, gym)
        beside("Gymnasium's FrozenLake, subprocess", partial(over_pipe, world="gym:FrozenLake-v1"), gym)
    beside("maze, subprocess", over_pipe, pipe)
    beside("maze, TCP", partial(over_socket, address="tcp://127.0.0.1:0"), tcp)
    with tempfile.TemporaryDirectory() as folder:
        beside("maze, Unix socket", partial(over_socket, address=f"unix://{folder}/socket"), pipe)
    beside("maze, in memory", in_memory, loop)


def print_workers() -> None:
    header("A simulator that takes 10 ms a step.", "Workers", "Steps a second", "Ratio")
    rates = {workers: slow_simulator_rate(workers) for workers in (1, 8)}
    for workers, steps in rates.items():
        row(workers, f"{steps:,.0f}", f"{steps / rates[1]:.2f}")


def main() -> None:
    print_transports()
    print_workers()


if __name__ == "__main__":
    main()
