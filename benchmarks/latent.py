"""Hidden state under noise, beside Baum-Welch and FlexFringe: python -m benchmarks.latent [judge|pomdps]"""

from __future__ import annotations

import json
import random
import statistics
import sys
from time import process_time

import numpy as np

import histree
from benchmarks.judge import FOLDER, judge_module
from benchmarks.tables import header, row
from histree.adapters.worlds.table import Table

SEEDS = range(3)


def judge() -> None:
    latent = judge_module("latent")
    peers = json.loads(latent.KEPT.read_text())
    header("The judge's gains, as medians of 3 seeds.", "Group", "World", "Peer's excess", "Gain", "Most CPU seconds")
    for group, worlds in latent.GROUPS.items():
        medians = []
        for name, make in worlds.items():
            gains, seconds = [], []
            for seed, peer in enumerate(peers[name]):
                began = process_time()
                gains.append(latent.gain(make(random.Random(seed)), seed, peer))
                seconds.append(process_time() - began)
            medians.append(statistics.median(gains))
            row(group, name, f"{statistics.median(peers[name]):.4f}", f"{medians[-1]:.2f}", f"{max(seconds):.0f}")
        row(group, "geometric mean", "", f"**{statistics.geometric_mean(medians):.2f}**", "")


def excess(table: Table, model: histree.Model, seed: int) -> float:
    """The mean divergence from the exact filter, on a random walk."""
    steps = np.zeros((len(table.actions), len(table.responses), len(table.rows), len(table.rows)))
    for state, cells in enumerate(table.rows):
        for action, cell in enumerate(cells):
            for way in cell:
                steps[action, table.responses.index(way.response), state, way.state] += way.probability
    rng, cursor, bits = np.random.default_rng([seed, 1]), model.cursor(), []
    belief = np.full(len(table.rows), 1 / len(table.rows))
    for action in rng.integers(len(table.actions), size=5100):
        truth, law = steps[action].sum(2) @ belief, cursor.predict(table.actions[action])
        bits.append(sum(p * np.log2(p / law[seen]) for seen, p in zip(table.responses, truth, strict=True) if p > 0))
        response = rng.choice(len(truth), p=truth / truth.sum())
        belief = belief @ steps[action, response] / truth[response]
        cursor.advance(table.actions[action], table.responses[response])
    return float(np.mean(bits[100:]))


def pomdps() -> None:
    header("Bits above the entropy after 30,000 random steps, for 3 seeds.", "File", "Bits", "States", "CPU seconds")
    for name in "4x3.pomdp", "hallway.original.pomdp":
        path, began = FOLDER.parent / "data" / "pomdp" / name, process_time()
        models = [histree.explore(path, 30_000, seed=seed, policy="random") for seed in SEEDS]
        seconds, table = (process_time() - began) / len(SEEDS), histree.world(path).known_table()
        bits = ", ".join(f"{excess(table, model, seed):.4f}" for seed, model in enumerate(models))
        row(name, bits, ", ".join(str(model.machine().states) for model in models), f"{seconds:.0f}")


def main() -> None:
    if judge_module("latent") is not None:
        for table in judge, pomdps:
            if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
                table()


if __name__ == "__main__":
    main()
