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
from histree.report.text import text_report

RUNS = 5
SIZES = {"small": 5, "usual": 2_000, "ten times that": 20_000}  # contexts in the source


def seconds(work, clock=time.process_time):
    """The median of a few runs."""
    times = []
    for _ in range(RUNS):
        begin = clock()
        work()
        times.append(clock() - begin)
    return statistics.median(times)


def process_seconds(*arguments):
    """Wall time of a whole Python process, which is what a user waits for."""
    run = partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return seconds(run, time.perf_counter)


def start_up():
    return {
        "Python alone": process_seconds("-c", "pass"),
        "`import histree`": process_seconds("-c", "import histree"),
        "`histree --help`": process_seconds("-m", "histree", "--help"),
        "`histree --version`": process_seconds("-m", "histree", "--version"),
        "`histree explore maze`": process_seconds("-m", "histree", "explore", "maze"),
    }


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
    for format in ("text", "html"):
        figures[f"`histree show --format {format}`, wall time"] = process_seconds(
            "-m", "histree", "show", path, "--format", format
        )
    return figures


def main():
    print("| Start-up | Wall time, ms |\n|---|---:|")
    for name, figure in start_up().items():
        print(f"| {name} | {figure * 1000:,.0f} |")

    titles, columns = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, contexts in SIZES.items():
            learner, path = learner_with(contexts), Path(folder, f"{contexts}.histree")
            columns.append(reports(learner, path))
            titles.append(f"{name}: {len(learner.model().contexts()):,} contexts, {path.stat().st_size / 1e6:.1f} MB")
    print(f"\n| CPU time, ms | {' | '.join(titles)} |\n|---|{'---:|' * len(titles)}")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(f'{column[row] * 1000:,.1f}' for column in columns)} |")


if __name__ == "__main__":
    main()
