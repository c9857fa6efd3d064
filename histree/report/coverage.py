"""What the evidence says of a machine. Level surprise alone says nothing: a wrong machine has that too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from histree.report.numbers import counted
from histree.report.states import State


@dataclass(frozen=True)
class Coverage:
    """Counts of the pairs of a state and an action that it allows."""

    pairs: int
    untried: int
    tried_once: int
    several_answers: int
    fewest_tries: int


def coverage(states: Sequence[State]) -> Coverage:
    tries = [state.tries(action) for state in states for action in state.answers]
    untried = sum(len(state.allowed) for state in states) - len(tries)
    several = sum(
        any(move.response != moves[0].response for move in moves)
        for state in states
        for moves in state.answers.values()
    )
    return Coverage(len(tries) + untried, untried, tries.count(1), several, 0 if untried else min(tries, default=0))


def evidence(found: Coverage, has_actions: bool, contradicted: int) -> str:
    """How well the machine's pairs were tried, and whether they agree."""
    pairs = f"The machine has {counted(found.pairs, 'state-action pair')}" if has_actions else "The machine's states"
    tried = "tried" if has_actions else "seen"
    thin = [f"{n:,} {how}" for n, how in ((found.untried, f"never {tried}"), (found.tried_once, f"{tried} once")) if n]
    tries = ", ".join(thin) or f"each {tried} at least {counted(found.fewest_tries, 'time')}"
    answers = "each with one usual answer" if contradicted else "none gave two answers"
    if found.several_answers:
        answers = f"{found.several_answers:,} gave several answers (noise, or a missing state)"
    return f"{pairs}: {tries}; {answers}."


def completeness(complete_up_to: int | None, contradicted: int, conflict: str | None) -> str:
    """How far the proof has got. `conflict` tells of actions that got two answers."""
    if complete_up_to is not None:
        size = counted(complete_up_to, "state")
        return f"Proven: no other deterministic system of up to {size} fits the evidence. A larger one may."
    if contradicted:
        example = f" ({conflict})" if conflict else ""
        return f"Not proven: it rules out {counted(contradicted, 'answer')} seen, taken for slips{example}."
    if conflict:
        return f"Not deterministic, so not proven: {conflict}."
    return "Not proven: states that were never told apart may still hide."
