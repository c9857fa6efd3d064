"""The report for Graphviz: the state machine, in AALpy's dialect.

AALpy reads a line at a time with patterns, so each statement has its own line, and no line but a state's or an edge's
has the word "label". What it has no notion of travels in attributes, which it and Graphviz pass over.
"""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from histree.engine.model.model import Model
from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.labels import NOTHING, Label
from histree.report.findings import findings
from histree.report.labels import label_names, label_text
from histree.report.numbers import percent
from histree.report.states import gather_states, state_name

LONGEST_LABEL = 500  # Graphviz refuses a string of over 16 kB
GUESS = ", style=dashed, color=gray, fontcolor=gray"


def dot_report(model: Model) -> str:
    return "\n".join(["digraph histree {", "rankdir=LR;", *_machine(model, model.machine()), "}"])


def _machine(model: Model, machine: StateMachine) -> Iterator[str]:
    states = gather_states(machine)
    stochastic = any(len(moves) > 1 for state in states for moves in state.answers.values())
    inputs = {label: _symbol(name, "/") for label, name in _spellings(model.actions).items()}
    colon = ":" if stochastic else "(?!)"  # only before a probability does it mean anything
    given = _spellings([*(move.response for move in machine.transitions), *(first for first, _, _ in machine.starts)])
    outputs = {label: _symbol(name, colon) for label, name in given.items()}

    def edge(source: int, move: Transition, target: int, probability: float, more: str) -> str:
        text = f"{inputs[move.action]}/{outputs[move.response]}" + (f":{probability}" if stochastic else "")
        return f'{state_name(source)} -> {state_name(target)} [label="{text}"{more}];'

    yield f"// AALpy's automaton_type: {'smm' if stochastic else 'mealy'}. Dashed edges are untried guesses."
    yield from (f"// {line}" for line in findings(model))
    yield 'node [shape=circle, fontname="Helvetica"];'
    yield 'edge [fontname="Helvetica", fontsize=11];'
    for state in states:
        yield f'{state_name(state.number)} [label="{state.name}"{", shape=doublecircle" * state.final}];'
    usual = _usual_moves(machine)
    for state in states:
        for action in state.allowed:
            if moves := state.answers.get(action):
                for move, probability in zip(moves, _rounded([move.probability for move in moves]), strict=True):
                    ending = f', ending="{move.ending:.4g}"' if move.ending and not move.done else ""
                    yield edge(state.number, move, move.target, probability, ending)
            elif guess := usual.get(action):
                # A guess stays where it is, unless it ends episodes, or that would make a trap of the state.
                stays = state.answers and not guess.done
                yield edge(state.number, guess, state.number if stays else guess.target, 1.0, GUESS)
    yield '__start0 [label="", shape=none];'
    yield from _starts(machine, outputs)


def _starts(machine: StateMachine, outputs: dict[Any, str]) -> Iterator[str]:
    """The likeliest comes last, since that is the one which AALpy keeps."""
    starts = machine.starts
    shares = _rounded([probability for _, _, probability in starts])
    for (first, state, probability), share in reversed(list(zip(starts, shares, strict=True))):
        words, more = [], ""
        if first is not NOTHING:
            words.append(outputs[first])
            more += f', response="{outputs[first]}"'
        if len(starts) > 1:
            words.append(percent(probability))
            more += f', probability="{share}"'
        yield f'__start0 -> {state_name(state)} [label="{" ".join(words)}"{more}];'


def _usual_moves(machine: StateMachine) -> dict[Label, Transition]:
    """For each action that was ever tried, the busiest transition with the response that it gave most."""
    given: Counter[tuple[Label, Label]] = Counter()
    for move in machine.transitions:
        given[move.action, move.response] += move.count
    rising = sorted(machine.transitions, key=lambda move: (given[move.action, move.response], move.count))
    return {move.action: move for move in rising}


def _rounded(probabilities: Sequence[float]) -> list[float]:
    """Short probabilities that still sum to 1: the first and largest takes up the rounding."""
    rest = [float(f"{probability:.4g}") for probability in probabilities[1:]]
    return [round(1.0 - sum(rest), 14), *rest]


def _spellings(labels: Iterable[object]) -> dict[Any, str]:
    """Strings stand as they are, so that a reader of the file gets the user's own symbols back."""
    return label_names(
        labels,
        LONGEST_LABEL,
        lambda label: label if isinstance(label, str) and label and label.isprintable() else label_text(label),
    )


def _symbol(name: str, separator: str) -> str:
    """One side of an edge's text. Graphviz draws a character reference as the character, and AALpy passes over it."""
    hazards = rf"{separator}|^[ {{]| $|_(?=_start0)"
    if name.isdigit() and not re.fullmatch("0|[1-9][0-9]*", name):
        hazards += "|^."  # AALpy would read 007 as 7, and fail on a superscript
    return re.sub(hazards, _reference, _escaped(name))


def _escaped(text: str) -> str:
    if "&" in text and html.unescape(text) != text:
        text = text.replace("&", "&#38;")
    return text.replace("\\", "\\\\").replace('"', "&#34;")


def _reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
