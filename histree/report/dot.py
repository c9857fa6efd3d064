"""The report for Graphviz: the state machine where there is one, and else the context tree.

A machine is written in AALpy's dialect. AALpy reads a line at a time with patterns, so each statement has its own
line, and no line but a state's or an edge's has the word "label".
"""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from histree.engine.model.model import Model
from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.labels import Label
from histree.report.labels import label_names, label_text
from histree.report.numbers import percent, whole_bits
from histree.report.states import gather_states, state_name
from histree.report.view import View

LONGEST_LABEL = 500  # Graphviz refuses a string of over 16 kB
TREE_LABEL = 60
TREE_OUTCOMES = 6


def dot_report(model: Model) -> str:
    machine = model.machine()
    statements = _machine(model, machine) if machine else _tree(View(model, TREE_LABEL))
    return "\n".join(["digraph histree {", "rankdir=LR;", *statements, "}"])


def _tree(view: View) -> Iterator[str]:
    yield 'node [shape=box, style=rounded, fontname="Helvetica", fontsize=11];'
    yield 'edge [fontname="Helvetica", fontsize=11];'
    for n, context in enumerate(view.contexts):
        lines = [f"after {' '.join(view.past(context)[-12:]) or 'anything'}"]
        if len(context.past) > 12:
            lines[0] = lines[0].replace(" ", " ... ", 1)
        if view.has_actions:
            lines.append(f"do {view.names[context.action]}")
        lines += [
            f"  {view.names[response]}  {percent(context.probabilities[response])} ({count:,})"
            for response, count in list(context.counts.items())[:TREE_OUTCOMES]
        ]
        if len(context.counts) > TREE_OUTCOMES:
            lines.append(f"  +{len(context.counts) - TREE_OUTCOMES:,} more")
        if context.counts:
            lines.append(f"saves {whole_bits(context.bits_saved)} bits")
        text = "".join(_escaped(line) + r"\l" for line in lines)
        yield f'c{n} [label="{text}"];'
        if context.parent is not None:
            yield f"c{context.parent} -> c{n};"


def _machine(model: Model, machine: StateMachine) -> Iterator[str]:
    states = gather_states(machine)
    stochastic = any(len(moves) > 1 for state in states for moves in state.answers.values())
    inputs = {label: _symbol(name, "/") for label, name in _spellings(model.actions).items()}
    # Without probabilities, a colon misleads only a reader that would take what follows it for one.
    colon = ":" if stochastic else r":(?=[\d\s.eE+-]+$)"
    given = _spellings(move.response for move in machine.transitions)
    outputs = {label: _symbol(name, colon) for label, name in given.items()}

    def edge(source: int, move: Transition, target: int, probability: float, style: str = "") -> str:
        text = f"{inputs[move.action]}/{outputs[move.response]}" + (f":{probability}" if stochastic else "")
        return f'{state_name(source)} -> {state_name(target)} [label="{text}"{style}];'

    yield f"// AALpy's automaton_type: {'smm' if stochastic else 'mealy'}. Dashed edges are untried guesses."
    yield 'node [shape=circle, fontname="Helvetica"];'
    yield 'edge [fontname="Helvetica", fontsize=11];'
    for state in states:
        yield f'{state.name} [label="{state.name}"];'
    usual = _usual_moves(machine)
    for state in states:
        for action in model.actions:
            if moves := state.answers.get(action):
                for move, probability in zip(moves, _rounded(moves), strict=True):
                    yield edge(state.number, move, move.target, probability)
            elif action in usual:
                # A guess stays where it is, unless that would make a trap of a state with no known way out.
                target = state.number if state.answers else usual[action].target
                yield edge(state.number, usual[action], target, 1.0, ", style=dashed, color=gray, fontcolor=gray")
    yield '__start0 [label="", shape=none];'
    yield f'__start0 -> {state_name(machine.initial)} [label=""];'


def _usual_moves(machine: StateMachine) -> dict[Label, Transition]:
    """For each action that was ever tried, the busiest transition with the response that it gave most."""
    given: Counter[tuple[Label, Label]] = Counter()
    for move in machine.transitions:
        given[move.action, move.response] += move.count
    rising = sorted(machine.transitions, key=lambda move: (given[move.action, move.response], move.count))
    return {move.action: move for move in rising}


def _rounded(moves: list[Transition]) -> list[float]:
    """Short probabilities that still sum to 1: the first and largest takes up the rounding."""
    rest = [float(f"{move.probability:.4g}") for move in moves[1:]]
    return [round(1.0 - sum(rest), 14), *rest]


def _spellings(labels: Iterable[Label]) -> dict[Any, str]:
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
