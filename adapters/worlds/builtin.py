"""The built-in worlds. The first line of each docstring is what `histree worlds` prints."""

from __future__ import annotations

from collections.abc import Callable

from histree.adapters.worlds.mazes import corridors, labyrinth, maze
from histree.adapters.worlds.table import Table, tabulate
from histree.engine.words.labels import NOTHING


def flicker() -> Table:
    """Left gives dark. Right gives light after dark, and 4 times in 9 after light."""

    def law(last: str, action: str) -> list[tuple[float, str, str]]:
        light = 0.0 if action == "left" else 1.0 if last == "dark" else 4 / 9
        return [(1 - light, "dark", "dark"), (light, "light", "light")]

    return tabulate("flicker", ["left", "right"], [(1.0, "dark", NOTHING)], law)


def toggle() -> Table:
    """Left gives dark. Right is a fair coin after left, and then alternates."""

    def law(last: str, action: str) -> list[tuple[float, str, str]]:
        if action == "left":
            return [(1.0, "left", "dark")]
        light = {"left": 0.5, "dark": 1.0, "light": 0.0}[last]
        return [(1 - light, "dark", "dark"), (light, "light", "light")]

    return tabulate("toggle", ["left", "right"], [(1.0, "left", NOTHING)], law)


def _climb(rung: int, hand: str) -> list[tuple[float, int, int]]:
    hands = "lrrlrlllrrlrrrllrlrl"  # the one that holds, on each rung
    after = min(rung + 1, len(hands) - 1) if hand[0] == hands[rung] else 0
    return [(1.0, after, after)]


def ladder() -> Table:
    """On each rung one hand climbs and the other drops you. Chance never gets to the top."""
    return tabulate("ladder", ["left", "right"], [(1.0, 0, 0)], _climb)


def television() -> Table:
    """The ladder with a screen of pure noise at its foot: a trap for seekers of surprise."""

    def law(rung: int, action: str) -> list[tuple[float, int, int | str]]:
        if action != "watch":
            return [*_climb(rung, action)]
        return [(1.0, rung, rung)] if rung else [(1.0, 0, f"channel {number}") for number in range(1, 9)]

    return tabulate("television", ["left", "right", "watch"], [(1.0, 0, 0)], law)


def lock() -> Table:
    """Opens when the last four keys spell a secret, and shows nothing of the progress."""
    secret = "cabb"

    def law(typed: str, key: str) -> list[tuple[float, str, str]]:
        typed += key
        while not secret.startswith(typed):
            typed = typed[1:]
        return [(1.0, typed, "open" if typed == secret else "shut")]

    return tabulate("lock", "abc", [(1.0, "", NOTHING)], law)


def parity() -> Table:
    """A noisy sum, modulo 3, of the action and two responses. No shorter context tells anything."""

    def law(last: tuple[int, int], action: int) -> list[tuple[float, tuple[int, int], int]]:
        return [(0.9 if digit == (sum(last) + action) % 3 else 0.05, (last[1], digit), digit) for digit in range(3)]

    return tabulate("parity", range(3), [(1.0, (0, 0), NOTHING)], law)


def login() -> Table:
    """A small protocol: connect, log in, fetch. It ignores what is out of turn, and a fetch may time out."""
    answers = {
        ("closed", "connect"): [(1.0, "greeted", "hello")],
        ("greeted", "user"): [(1.0, "named", "ok")],
        ("named", "password"): [(1.0, "inside", "ok")],
        ("inside", "fetch"): [(0.9, "inside", "data"), (0.1, "closed", "timeout")],
        **{(state, "quit"): [(1.0, "closed", "bye")] for state in ("greeted", "named", "inside")},
    }

    def law(state: str, message: str) -> list[tuple[float, str, str]]:
        return answers.get((state, message), [(1.0, state, "ignored")])

    messages = ["connect", "user", "password", "fetch", "quit"]
    return tabulate("login", messages, [(1.0, "closed", NOTHING)], law, resettable=True)


def noise() -> Table:
    """Four responses, equally likely whatever you do. There is nothing to find."""
    return tabulate("noise", ["left", "right"], [(1.0, 0, NOTHING)], lambda *_: [(1.0, 0, x) for x in "abcd"])


def constant() -> Table:
    """Always dark, whatever you do."""
    return tabulate(
        "constant", ["left", "right"], [(1.0, 0, NOTHING)], lambda *_: [(1.0, 0, "dark")], responses=["dark", "light"]
    )


_ALL = maze, corridors, labyrinth, ladder, television, lock, parity, login, flicker, toggle, noise, constant
WORLDS: dict[str, Callable[[], Table]] = {make.__name__: make for make in _ALL}
