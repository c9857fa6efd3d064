"""An experiment that the builder is waiting for: a sequence of actions from a start."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.hypothesis import Hypothesis
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.tree import ASK_FIRST, ASK_SECOND, Tree

_PATIENCE: Final = 24  # times that one query is asked. It may need a rare start, or more steps than an episode has


@final
class Query:
    def __init__(self, tree: Tree, hypothesis: Hypothesis) -> None:
        self._tree = tree
        self._hypothesis = hypothesis
        self.root: i64 = NONE  # while nothing is asked
        self.actions = Ints()  # from the root, so that the first stands for the start
        self._last: i64 = NONE
        self._repeats: i64 = 0

    def is_open(self) -> bool:
        return self.root != NONE

    def close(self) -> None:
        self.root = NONE

    def is_hopeless(self) -> bool:
        return self.is_open() and self._repeats > _PATIENCE

    def ask(self, node: i64, actions: Ints, start: i64 = 0) -> None:
        """Ask for the way to a node, and then these actions."""
        self.actions.clear()
        self._open(self._tree.path(NONE, node, self.actions), actions, start)

    def ask_state(self, state: i64, actions: Ints, start: i64 = 0) -> None:
        self.actions.clear()
        self._open(self._hypothesis.access(state, self.actions), actions, start)

    def _open(self, root: i64, actions: Ints, start: i64) -> None:
        self.root = root
        self.actions.extend(actions, start)
        mark = self.actions.fingerprint() + root
        self._last, self._repeats = mark, self._repeats + 1 if mark == self._last else 0

    def compare(self, node: i64, state: i64, actions: Ints, start: i64 = 0) -> i64:
        """As `Tree.compare` for a node and a state's anchor, and ask for what is missing."""
        anchor = self._hypothesis.anchor[state]
        verdict = ASK_SECOND if anchor == NONE else self._tree.compare(node, anchor, actions, start)
        if verdict == ASK_FIRST:
            self.ask(node, actions, start)
        elif verdict == ASK_SECOND:
            self.ask_state(state, actions, start)
        return verdict

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self.actions])
        self.root, self._last = carrier.integer(self.root), carrier.integer(self._last)
        self._repeats = carrier.integer(self._repeats)
