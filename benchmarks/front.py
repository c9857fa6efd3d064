"""Start-up, the reports, saving and loading."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import histree
from benchmarks.tables import header, row
from benchmarks.usage import children_seconds
from histree.report.text import text_report

RUNS = 5
SIZES = (5, 2_000, 20_000)  # contexts in the source: small, usual, and ten times that
STARTS = {
    "Python alone": ["-c", "pass"],
    "`import histree`": ["-c", "import histree"],
    "`histree --help`": ["-m", "histree", "--help"],
    "`histree explore maze`": ["-m", "histree", "explore", "maze"],
}


def seconds(work, clock=time.process_time):
    """The median of a few runs."""
    times = []
    for _ in range(RUNS):
        begin = clock()
        work()
        times.append(clock() - begin)
    return statistics.median(times)


def process_seconds(*arguments, clock=children_seconds):
    """The time of a whole Python process."""
    run = partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return seconds(run, clock)


def start_up(clock):
    return {name: process_seconds(*arguments, clock=clock) for name, arguments in STARTS.items()}


def learner_with(contexts):
    """A learner that has watched a random walk in which each symbol has two successors."""
    rng = np.random.default_rng(0)
    successors = [((symbol + 1) % contexts, int(rng.integers(contexts))) for symbol in range(contexts)]
    walk = [0]
    for turn in (rng.random(max(50 * contexts, 2_000)) < 0.3).tolist():
        walk.append(successors[walk[-1]][turn])
    learner = histree.Learner([None])
    learner.observe_many(None, walk)
    return learner


def reports(learner, path):
    model = learner.model()
    model.contexts()
    figures = {
        "`save`": seconds(partial(histree.save, learner, path)),
        "`load`": seconds(partial(histree.load, path)),
        "`model().contexts()`": seconds(lambda: learner.model().contexts()),
        "A screen of text": seconds(partial(text_report, model)),
    }
    for format in ("text", "json", "dot", "html"):
        figures[f'`render(model, "{format}")`'] = seconds(partial(histree.render, model, format))
    figures["`histree show`"] = process_seconds("-m", "histree", "show", path)
    return figures


def print_table(title, columns):
    header(title, "Work", *columns)
    for work in next(iter(columns.values())):
        row(work, *(f"{column[work] * 1000:,.1f}" for column in columns.values()))


def main():
    print_table("Start-up, in ms.", {"Wall": start_up(time.perf_counter), "CPU": start_up(children_seconds)})
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for contexts in SIZES:
            learner, path = learner_with(contexts), Path(folder, f"{contexts}.histree")
            figures = reports(learner, path)
            columns[f"{len(learner.model().contexts()):,} contexts, {path.stat().st_size / 1e6:.1f} MB"] = figures
    print_table("CPU time, in ms.", columns)


if __name__ == "__main__":
    main()
