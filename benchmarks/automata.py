"""Steps to learn published automata, with real resets, beside AALpy.

    python -m benchmarks.automata [FOLDER] [--seeds N] [--only NAME...] [--budget STEPS]

Every learner steps the same world, and is scored on the same probes: histories from a reset that end equally often in
each state. AALpy's models give probabilities of zero, so the measure is not a divergence.

- Stochastic: the error is the mean total-variation distance from the true next response. AALpy's stochastic L* runs to
  its own stopping rule, for each kind of model it offers, and keeps the cheaper of two oracles. We run until our error
  is as low as its was.
- Deterministic: steps until the likeliest response is right at every probe. A judge stops each learner, so AALpy does
  not pay for a last, fruitless search for a counterexample.

Figures are medians over the seeds. Resets are counted apart from steps.
"""

from __future__ import annotations

import argparse
import math
import random
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.tables import header, row
from histree import NOTHING
from histree.adapters.worlds.dot import read_dot
from histree.adapters.worlds.table import Table, TableWorld
from histree.comparing import Probes
from histree.run.in_memory import InMemoryDriver
from histree.run.session import Session

FOLDER = Path("../shared/data/dot")
SEEDS, BUDGET = 3, 500_000


class Cost(NamedTuple):
    steps: float
    resets: float
    error: float


def variation(law: dict[Any, float], guess: Mapping[Any, float]) -> float:
    return 1 - sum(min(p, guess.get(response, 0.0)) for response, p in law.items())


def mistake(law: dict[Any, float], guess: Mapping[Any, float]) -> float:
    return float(not guess or max(guess, key=guess.__getitem__) not in law)


class Hypothesis:
    """An AALpy automaton with the methods of a cursor. After an event that it rules out, it predicts nothing."""

    def __init__(self, automaton: Any) -> None:
        self._initial = self._state = automaton.initial_state

    def cursor(self) -> Hypothesis:
        return self

    def start(self, first: Any) -> None:
        self._state = self._initial

    def advance(self, action: Any, response: Any) -> None:
        ways = self._ways(action)
        if len(ways) > 1:  # with one way there is no choice, and a wrong output need not lose the state
            ways = [way for way in ways if way[1] == response]
        self._state = ways[0][0] if ways else None

    def predict(self, action: Any) -> dict[Any, float]:
        return {response: probability for _, response, probability in self._ways(action)}

    def _ways(self, action: Any) -> list[tuple[Any, Any, float]]:
        if self._state is None:
            return []
        after = self._state.transitions.get(action, [])
        if not isinstance(after, list):
            return [(after, self._state.output_fun[action], 1.0)]
        return [way if len(way) == 3 else (way[0], way[0].output, way[1]) for way in after]


def counted_system(table: Table, seed: int) -> Any:
    from aalpy.base import SUL

    class System(SUL):
        steps = resets = 0

        def pre(self) -> None:
            self.resets += 1
            self.last = world.reset()

        def post(self) -> None: ...

        def step(self, letter: Any) -> Any:
            if letter is not None:  # None asks for the present output
                self.steps += 1
                self.last = world.step(letter)
            return self.last

    world = TableWorld(table)
    world.reset(seed)
    random.seed(f"AALpy {seed}")
    return System()


def stochastic_lstar(table: Table, probes: Probes, seed: int, kind: str) -> Cost:
    """The cheaper of two runs. AALpy's cost varies tenfold with the seed and the oracle, and neither always wins."""
    from aalpy import RandomWalkEqOracle, RandomWordEqOracle, run_stochastic_Lstar

    def learn(make_oracle: Any, **settings: Any) -> Cost:
        system, actions = counted_system(table, seed), list(table.actions)
        oracle = make_oracle(actions, system, reset_after_cex=True, **settings)
        learned = run_stochastic_Lstar(actions, system, oracle, automaton_type=kind, print_level=0)
        return Cost(system.steps, system.resets, probes.score(Hypothesis(learned), variation))

    return min(
        learn(RandomWalkEqOracle, num_steps=2000, reset_prob=0.25),
        learn(RandomWordEqOracle, num_walks=150, min_walk_len=5, max_walk_len=15),
    )


def deterministic(table: Table, probes: Probes, seed: int, algorithm: Callable[..., Any]) -> Cost:
    from aalpy import RandomWMethodEqOracle

    class Judged(RandomWMethodEqOracle):
        def find_cex(self, hypothesis: Any) -> Any:
            return super().find_cex(hypothesis) if probes.score(Hypothesis(hypothesis), mistake) else None

    system, actions = counted_system(table, seed), list(table.actions)
    oracle = Judged(actions, system, walks_per_state=2000, walk_len=10)
    learned = algorithm(actions, system, oracle, automaton_type="mealy", print_level=0)
    error = probes.score(Hypothesis(learned), mistake)
    return Cost(math.inf if error else system.steps, system.resets, error)


def ours(table: Table, probes: Probes, seed: int, distance: Any, goals: list[float], budget: int) -> list[Cost]:
    """For each goal, the first check at which the error is that low. Checks are a tenth apart."""
    session = Session(0, seed=seed)
    driver = InMemoryDriver(session, TableWorld(table))
    curve: list[Cost] = []
    while session.steps < budget and not (curve and curve[-1].error <= min(goals)):
        session.steps = min(budget, session.steps + max(20, session.steps // 10))
        driver.run()
        curve.append(Cost(session.steps, session.learner.resets, probes.score(session.learner.model(), distance)))
    missed = curve[-1]._replace(steps=math.inf)
    return [next((cost for cost in curve if cost.error <= goal), missed) for goal in goals]


def stochastic_rows(table: Table, seeds: int, budget: int) -> list[list[str]]:
    probes = Probes(table)
    kinds = ["smm"] if table.starts[0].response is NOTHING else ["smm", "mdp"]
    theirs = [[stochastic_lstar(table, probes, seed, kind) for kind in kinds] for seed in range(seeds)]
    mine = [ours(table, probes, seed, variation, [c.error for c in theirs[seed]], budget) for seed in range(seeds)]
    return [
        _row(table, f"stochastic L*, {kind}", [each[n] for each in theirs], [each[n] for each in mine], budget)
        for n, kind in enumerate(kinds)
    ]


def deterministic_rows(table: Table, seeds: int, budget: int) -> list[list[str]]:
    from aalpy import run_KV, run_Lstar

    probes = Probes(table)
    mine = [ours(table, probes, seed, mistake, [0.0], budget)[0] for seed in range(seeds)]
    return [
        _row(table, name, [deterministic(table, probes, seed, algorithm) for seed in range(seeds)], mine, budget)
        for name, algorithm in (("L*", run_Lstar), ("KV", run_KV))
    ]


def _row(table: Table, peer: str, theirs: list[Cost], mine: list[Cost], budget: int) -> list[str]:
    def cells(cost: Cost, missed: str) -> list[str]:
        return [f"{cost.steps:,.0f}" if cost.steps < math.inf else missed, f"{cost.resets:,.0f}", f"{cost.error:.4f}"]

    them, us = (Cost(*map(median, zip(*costs, strict=True))) for costs in (theirs, mine))
    share = f"{us.steps / them.steps:.2f}" if max(us.steps, them.steps) < math.inf else "-"
    return [table.name, str(len(table.rows)), peer, *cells(them, "gave up"), *cells(us, f"over {budget:,}"), share]


def main(folder: Path = FOLDER, seeds: int = SEEDS, only: list[str] | None = None, budget: int = BUDGET) -> None:
    paths = [path for path in sorted(folder.glob("*.dot")) if not only or path.stem in only]
    if not paths:
        print(f"No DOT files in {folder}. Name a folder of them: python -m benchmarks.automata FOLDER")
        return
    titles = "Model", "States", "AALpy", "Its steps", "Resets", "Error", "Our steps", "Resets", "Error"
    header(f"Beside AALpy, with real resets: the median of {seeds} seeds.", *titles, "Ours / its steps")
    for path in paths:
        table = read_dot(path)
        stochastic = any(len(cell) > 1 for state in table.rows for cell in state)
        for cells in (stochastic_rows if stochastic else deterministic_rows)(table, seeds, budget):
            row(*cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--budget", type=int, default=BUDGET)
    main(**vars(parser.parse_args()))
