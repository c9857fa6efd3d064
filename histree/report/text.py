"""The report for a terminal: ASCII apart from the user's labels, with the most important things first."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from functools import partial

from histree.engine.model.contexts import Context
from histree.engine.model.model import Model
from histree.engine.model.state_machine import Transition
from histree.engine.words.labels import ANY, Label
from histree.report.numbers import counted, percent, whole_bits
from histree.report.states import RARE, State, busiest, state_name
from histree.report.table import Column, Row, natural_widths, table, total_width
from histree.report.view import View

Form = Callable[[Sequence[State]], tuple[list[Column], list[Row]]]

WIDTH, HEIGHT = 100, 40  # the screen, where there is no terminal to ask
SCREEN_CONTEXTS = 24
SCREEN_OUTCOMES = 4
CONTEXTS_BESIDE_MACHINE = 4
LINES_BESIDE_MACHINE = 7  # what the contexts keep of a screen that also has a machine


def text_report(model: Model, *, width: int = WIDTH, height: int | None = HEIGHT) -> str:
    """At most `height` lines, or everything if that is None."""
    if not model.steps:
        return "Nothing learned yet: the model has seen no steps."
    return _Screen(model, width, height).text()


class _Screen:
    def __init__(self, model: Model, width: int, height: int | None) -> None:
        self.view = View(model, longest_label=None if height is None else max(width * 2 // 5, 12))
        self.width = width
        self.height = height

    def text(self) -> str:
        view = self.view
        head = self._prose(view.size(), view.accuracy(), view.verdict())
        foot = self._least_known()
        room = None if self.height is None else self.height - len(head) - len(foot) - 2
        machine = []
        if view.machine:
            kept = max(LINES_BESIDE_MACHINE, len(self._contexts(0)))
            machine = [*self._machine(None if room is None else room - kept - 1), ""]
        contexts = self._contexts(None if room is None else room - len(machine))
        return "\n".join([*head, "", *machine, *contexts, "", *foot]).rstrip()

    def _prose(self, *sentences: str) -> list[str]:
        return [line for text in sentences for line in textwrap.wrap(text, self.width, break_on_hyphens=False)]

    def _least_known(self) -> list[str]:
        lines = []
        for gap in self.view.least_known(1):
            where = f"{'in' if self.view.machine else 'after'} {' '.join(gap.where) or gap.otherwise}"
            action = f", do {gap.action}" if self.view.has_actions else ""
            lines += self._prose(f"Least known: {where}{action} (seen {counted(gap.tries, 'time')}).")
        return lines if len(lines) <= 2 or self.height is None else []

    def _contexts(self, room: int | None) -> list[str]:
        view = self.view
        used = [context for context in view.contexts if context.counts]
        paired = len(view.actions) > 1 and any(a is not ANY for context in used for a, _ in context.past)
        size = counted(len(view.contexts), "context") + (f", {len(used):,} in use" * (len(used) < len(view.contexts)))
        legend = "; a/r is action/response" if paired else ""
        title = self._prose(f"{size}, most bits saved first. The longest match applies{legend}.")
        columns = [
            Column("after (oldest first)"),
            *([Column("do")] if view.has_actions else []),
            Column("expect (times seen)", joint="  ", may_drop=True),
            Column("bits saved", numeric=True),
        ]

        def draw(count: int) -> list[str]:
            rows = [self._context_row(context) for context in used[:count]]
            lines = table(columns, rows, self.width)
            return [*title, *lines, *self._more(len(used) - count, "context")]

        most = CONTEXTS_BESIDE_MACHINE if view.machine else SCREEN_CONTEXTS
        return _most_that_fit(draw, len(used) if room is None else min(len(used), most), room)

    def _context_row(self, context: Context) -> Row:
        view = self.view
        outcomes = [
            f"{view.names[response]} {percent(context.probabilities[response])} ({count:,})"
            for response, count in context.counts.items()
        ]
        return [
            view.past(context) or [f"({view.empty_past(context)})"],
            *([[view.names[context.action]]] if view.has_actions else []),
            self._few(outcomes),
            [whole_bits(context.bits_saved)],
        ]

    def _few(self, outcomes: list[str]) -> list[str]:
        if self.height is None or len(outcomes) <= SCREEN_OUTCOMES:
            return outcomes
        return [*outcomes[: SCREEN_OUTCOMES - 1], f"+{len(outcomes) - SCREEN_OUTCOMES + 1:,} more"]

    def _more(self, hidden: int, noun: str) -> list[str]:
        if not hidden:
            return []
        return self._prose(f"... and {counted(hidden, f'more {noun}')}: see 'histree show --all' or '--format html'.")

    def _machine(self, room: int | None) -> list[str]:
        view = self.view
        assert view.machine
        summary = f"State machine: {view.machine_summary()}"
        states = busiest(view.states, view.machine.initial)[:room]

        def draw(form: Form, count: int, note: str = "") -> list[str]:
            columns, rows = form(sorted(states[:count], key=lambda state: state.number))
            lines = [*self._prose(summary, note), *table(columns, rows, self.width)]
            more = self._more(len(view.states) - count, "state")
            if room is not None and count == 1 and len(lines) + len(more) > room:
                lines = [*lines[: max(room - len(more) - 1, 3)], "  ..."]
            return lines + more

        if room is not None and total_width(natural_widths(*self._grid(states))) <= self.width:
            return _most_that_fit(partial(draw, self._grid), len(states), room)
        whole = draw(self._listing, len(states))
        if room is None or len(whole) <= room:
            return whole
        note = "Only changes of state are listed here; 'histree show --all' has every answer."
        return _most_that_fit(partial(draw, partial(self._listing, loops=False), note=note), len(states), room)

    def _grid(self, states: Sequence[State]) -> tuple[list[Column], list[Row]]:
        """A row for each state and a column for each action: the densest form, where it fits."""
        view = self.view
        actions = view.actions
        titles = [view.names[action] if view.has_actions else "expect -> next state" for action in actions]
        columns = [Column("in"), *(Column(title, joint=", ") for title in titles), Column("visits", numeric=True)]
        rows: list[Row] = []
        for state in states:
            cells = [[self._move(move) for move in self._answers(state, action)] or ["?"] for action in actions]
            rows.append([[state.name], *map(self._few, cells), [f"{state.visits:,}"]])
        return columns, rows

    def _listing(self, states: Sequence[State], loops: bool = True) -> tuple[list[Column], list[Row]]:
        """A row for each state and action. On one screen, actions with one and the same answer share a row."""
        rows: list[Row] = []
        for state in states:
            alike: dict[object, list[list[Transition]]] = {}
            for action in self.view.actions:
                moves = self._answers(state, action)
                if any(loops or move.target != state.number for move in moves):
                    certain = moves[0].probability == 1 and self.height is not None
                    alike.setdefault((moves[0].response, moves[0].target) if certain else id(moves), []).append(moves)
            for n, group in enumerate(alike.values()):
                counts = [sum(move.count for move in same) for same in zip(*group, strict=True)]
                outcomes = [f"{self._move(move)} ({count:,})" for move, count in zip(group[0], counts, strict=True)]
                actions = [self.view.names[moves[0].action] for moves in group]
                rows.append([[] if n else [state.name], self._few(actions), self._few(outcomes)])
            if not alike:
                rows.append([[state.name], [], ["(stays)" if state.answers else "(nothing tried)"]])
        columns = [
            Column("in"),
            Column("do", joint=", "),
            Column("expect -> next state (times seen)", joint="  ", may_drop=True),
        ]
        if not self.view.has_actions:
            return columns[::2], [row[::2] for row in rows]
        return columns, rows

    def _answers(self, state: State, action: Label) -> list[Transition]:
        moves = state.answers.get(action, [])
        return moves[:1] + [move for move in moves[1:] if self.height is None or move.probability >= RARE]

    def _move(self, move: Transition) -> str:
        chance = "" if move.probability == 1 else f" {percent(move.probability)}"
        return f"{self.view.names[move.response]}{chance} -> {state_name(move.target)}"


def _most_that_fit(draw: Callable[[int], list[str]], count: int, room: int | None) -> list[str]:
    """The drawing of as many of `count` things as fit in `room` lines, and of one at least."""
    lines = draw(count)
    while room is not None and len(lines) > room and count > 1:
        count -= 1
        lines = draw(count)
    return lines
