"""Each reader and adapter of worlds, and `compare`, at a usual size and at ten times that. Times are CPU times."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import histree
from benchmarks.tables import header, row
from histree.adapters.worlds.mazes import labyrinth
from histree.adapters.worlds.table import TableWorld
from histree.comparing import Probes

Row = tuple[str, str, Callable[[], object], str, Callable[[], object] | None]  # what, size, ours, peer's name, peer


def milliseconds(work: Callable[[], object]) -> float:
    """The best of three, or one run of slow work."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return 1000 * min(times)


def mealy_text(states: int) -> str:
    pick = random.Random(0).randrange
    nodes = [f's{state} [label="s{state}"];' for state in range(states)]
    edges = [
        f's{state} -> s{pick(states)} [label="in{action}/out{pick(9)}"];'
        for state in range(states)
        for action in range(10)
    ]
    return "\n".join(["digraph g {", *nodes, *edges, "__start0 -> s0;", "}"])


def pomdp_text(states: int) -> str:
    """Five actions, each with four successors, each of which may show two of twenty observations."""
    sample = random.Random(0).sample
    lines = [f"discount: 0.95\nvalues: reward\nstates: {states}\nactions: 5\nobservations: 20"]
    for state in range(states):
        lines += [f"T: {action} : {state} : {to} 0.25" for action in range(5) for to in sample(range(states), 4)]
        lines += [f"O: * : {state} : {seen} 0.5" for seen in sample(range(20), 2)]
    return "\n".join(lines)


def play(world: Any, steps: int) -> None:
    choose, reply = random.Random(0).choice, world.reset(0)
    for _ in range(steps):
        if getattr(reply, "done", False):
            reply = world.reset(None)
        reply = world.step(choose(getattr(reply, "allowed", None) or world.actions))


def play_gymnasium(env: Any, steps: int) -> None:
    choose, actions = random.Random(0).choice, range(env.action_space.n)
    env.reset(seed=0)
    for _ in range(steps):
        if any(env.step(choose(actions))[2:4]):
            env.reset()


def play_endless(system: Any, actions: list[str], steps: int) -> None:
    choose = random.Random(0).choice
    for _ in range(steps):
        system.step(choose(actions))


def rows(folder: Path, scale: int) -> Iterator[Row]:
    import gymnasium
    from aalpy import AutomatonSUL, load_automaton_from_file

    dot, pomdp, states, steps = folder / "m.dot", folder / "m.pomdp", 50 * scale, 10_000 * scale
    dot.write_text(mealy_text(states))
    pomdp.write_text(pomdp_text(states))
    load = partial(load_automaton_from_file, dot, "mealy")
    yield "Read DOT", f"{10 * states:,} edges", partial(histree.world, dot), "AALpy", load
    yield "Read POMDP", f"{22 * states:,} entries", partial(histree.world, pomdp), "", None

    def stepping(what: str, world: Any, name: str = "", peer: Callable[[], object] | None = None) -> Row:
        return f"Step {what}", f"{steps:,} steps", partial(play, world, steps), name, peer

    system = AutomatonSUL(load())
    endless = partial(play_endless, actions=system.automaton.get_input_alphabet(), steps=steps)
    bare = partial(endless, system)
    yield stepping("maze", histree.world("maze"))
    yield stepping("a POMDP", histree.world(pomdp))
    yield "Step a DOT machine", f"{steps:,} steps", partial(endless, histree.world(dot)), "AALpy", bare
    yield "Step an AALpy system", f"{steps:,} steps", partial(endless, histree.world(system)), "it alone", bare
    for name, bins in ("FrozenLake-v1", None), ("CliffWalking-v1", None), ("CartPole-v1", 6):
        alone = partial(play_gymnasium, gymnasium.make(name), steps)
        yield stepping(f"gym:{name}", histree.world(f"gym:{name}", bins=bins), "it alone", alone)
    yield stepping("a learned model", histree.world(histree.explore("maze", 5000)))

    table = labyrinth(5 if scale == 1 else 16)
    probes, model = Probes(table), histree.explore(TableWorld(table), 5000)
    yield "Draw probes", f"{len(table.rows):,} states", partial(Probes, table), "", None
    yield "Score a model on them", f"{len(table.rows):,} states", partial(probes.score, model), "", None
    sweep = partial(histree.compare, "maze", "curious", 2, steps=steps, workers=1)
    unscored = partial(histree.explore, "maze", steps)
    yield "compare", f"2 runs of {steps:,} steps", sweep, "explore alone", lambda: (unscored(), unscored())


def main() -> None:
    header("CPU time, at a usual size and at ten times that.", "Work", "Size", "ms", "Beside", "Its ms")
    with tempfile.TemporaryDirectory() as folder:
        for scale in 1, 10:
            for what, size, work, name, peer in rows(Path(folder), scale):
                theirs = f"{milliseconds(peer):,.1f}" if peer else ""
                row(what, size, f"{milliseconds(work):,.1f}", name, theirs)


if __name__ == "__main__":
    main()
