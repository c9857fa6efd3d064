"""The closed context graph: a tree's contexts as the states of a machine."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START

Words = tuple[int, ...]  # latest first: a response, its action unless the tree skips actions, the response before...


@final
class ContextGraph:
    """A state is the longest context that fits the past. State 0 is the empty one.

    It also has what each context was before its latest events, so that the next state follows from this one.
    """

    def __init__(self, contexts: list[Words], skips_actions: bool) -> None:
        found: set[Words] = {()}
        for words in contexts:
            for skip in range(0, len(words), 1 if skips_actions else 2):
                part = words[skip:]
                while part not in found and part[0] != START:
                    found.add(part)
                    part = part[:-1]
        self.contexts = sorted(sorted(found), key=len)
        self._skips_actions = skips_actions
        self._below: list[dict[int, int]] = [{} for _ in self.contexts]  # a trie
        numbers = {context: number for number, context in enumerate(self.contexts)}
        for context in self.contexts[1:]:
            self._below[numbers[context[:-1]]][context[-1]] = numbers[context]

    def next(self, state: i64, action: i64, response: i64) -> i64:
        """The state does not matter to a start or a gap."""
        found: int = 0 if action == GAP else self._below[0].get(response, 0)
        if found != 0 and (action == START or not self._skips_actions):
            deeper = self._below[found].get(action, 0)
            if deeper == 0 or action == START:
                return deeper or found
            found = deeper
        if found != 0:
            for word in self.contexts[state]:
                deeper = self._below[found].get(word, 0)
                if deeper == 0:
                    break
                found = deeper
        return found
