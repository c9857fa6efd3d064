"""A test suite as CSV."""

from __future__ import annotations

import csv
import io
from functools import cache

from histree.adapters.logs.own_format import to_cell, to_json
from histree.engine.model.state_machine import StateMachine
from histree.engine.questions.separators import Word
from histree.engine.questions.suites import Suite
from histree.engine.words.labels import NOTHING, Label, Mark
from histree.engine.words.noise import has_noise
from histree.report.labels import label_json


def suite_csv(machine: StateMachine, suite: Suite, words: list[Word]) -> str:
    """A row for each step. Step 0 has the first response, if there is one."""
    has_ends = any(move.done for move in machine.transitions)
    has_masks = any(machine.masks.values())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["episode", "step", "action", "response", *["done"] * has_ends, *["allowed"] * has_masks])
    cell = cache(_cell)

    def more(done: bool, state: int) -> list[object]:
        mask = to_json(machine.masks[state]) if machine.masks.get(state) else ""
        return [*[int(done)] * has_ends, *[mask] * has_masks]

    for episode, word in enumerate(words, 1):
        first, moves = suite.route(word)
        if first is not NOTHING:
            writer.writerow([episode, 0, "", cell(first), *more(False, machine.starts[word[0]][1])])
        writer.writerows(
            [episode, step, cell(move.action), cell(move.response), *more(move.done, move.target)]
            for step, move in enumerate(moves, 1)
        )
    return text.getvalue()


def _cell(label: Label | Mark) -> str:
    """Text stands as it is, for a harness to send. It is JSON only where a spreadsheet or a terminal would act."""
    if has_noise(label):
        return to_json(label_json(label))
    if not isinstance(label, str) or not label.isprintable():
        return to_cell(label)
    starts = [piece.lstrip()[:1] for piece in label.split(";")]  # some spreadsheets split at semicolons
    return to_cell(label) if not starts[0] or any(start in tuple('=+-@"') for start in starts) else label
