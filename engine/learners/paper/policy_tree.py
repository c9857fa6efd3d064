"""P2's class of policies (eq. 5 and 6), as plain data in the user's labels."""

# Not compiled: it is for reading beside the papers, and no step runs through it.

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from histree.engine.learners.paper.tree_model import Past, to_past


class PolicyTree(Mapping[tuple[Any, Past], dict[Any, float]]):
    """Maps `(response, past)`, the x r of eq. 15, to a weight for each action.

    Neither policy depends on the leading response, so `pasts` holds the same weights without it.
    """

    def __init__(self, responses: tuple[Any, ...], pasts: dict[Past, dict[Any, float]]) -> None:
        self._responses = dict.fromkeys(responses)
        self.pasts = pasts

    def __getitem__(self, node: tuple[Any, Past]) -> dict[Any, float]:
        if node[0] not in self._responses:
            raise KeyError(node)
        return self.pasts[node[1]]

    def __iter__(self) -> Iterator[tuple[Any, Past]]:
        return ((response, past) for past in self.pasts for response in self._responses)

    def __len__(self) -> int:
        return len(self.pasts) * len(self._responses)

    def after(self, history: Iterable[tuple[Any, Any]]) -> dict[Any, float]:
        """The weights at a history's longest suffix in the tree."""
        past = to_past(history)
        start = len(past)
        while start > 0 and past[start - 1 :] in self.pasts:
            start -= 1
        return self.pasts[past[start:]]

    def __repr__(self) -> str:
        return f"<histree.paper.PolicyTree: {len(self):,} nodes>"
