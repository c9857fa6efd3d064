"""The built-in mazes."""

from __future__ import annotations

import random

from histree.adapters.worlds.table import Table, tabulate
from histree.engine.words.labels import NOTHING

Cell = tuple[int, int]
MOVES = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}


def maze() -> Table:
    """Six named rooms, and a bridge that sometimes drops you down the well."""
    #  gate - hall     tower
    #          |         |
    #  well - cellar - bridge
    doors = {
        "gate": {"east": "hall"},
        "hall": {"west": "gate", "south": "cellar"},
        "cellar": {"north": "hall", "west": "well", "east": "bridge"},
        "well": {"east": "cellar"},
        "bridge": {"west": "cellar", "north": "tower"},
        "tower": {"south": "bridge"},
    }

    def law(room: str, move: str) -> list[tuple[float, str, str]]:
        after = doors[room].get(move, room)
        fall = 0.25 if (room, move) == ("bridge", "north") else 0.0
        return [(1 - fall, after, after), (fall, "well", "well")]

    return tabulate("maze", MOVES, [(1.0, "gate", "gate")], law)


def labyrinth(side: int = 16) -> Table:
    """A large maze whose cells show their row and column. One move in ten slips."""
    free = _carve(side)

    def law(cell: Cell, move: str) -> list[tuple[float, Cell, Cell]]:
        after = _moved(free, cell, move)
        return [(0.9, after, after), (0.1, cell, cell)]

    return tabulate("labyrinth", MOVES, [(1.0, (0, 0), (0, 0))], law)


def corridors() -> Table:
    """A maze whose cells show only their exits, so that several look alike."""
    picture = [".....", ".#.#.", ".#.#."]  # McCallum's cheese maze
    free = {(row, column) for row, line in enumerate(picture) for column, mark in enumerate(line) if mark == "."}

    def law(cell: Cell, move: str) -> list[tuple[float, Cell, str]]:
        after = _moved(free, cell, move)
        return [(1.0, after, "".join(way[0].upper() for way in MOVES if _moved(free, after, way) != after))]

    return tabulate("corridors", MOVES, [(1.0, (0, 0), NOTHING)], law)


def _moved(free: set[Cell], cell: Cell, move: str) -> Cell:
    down, right = MOVES[move]
    after = cell[0] + down, cell[1] + right
    return after if after in free else cell


def _carve(side: int) -> set[Cell]:
    """The free cells of side x side rooms, joined by a depth-first walk that is the same every time."""
    uniform = random.Random(side).random
    rooms = {(2 * row, 2 * column) for row in range(side) for column in range(side)} - {(0, 0)}
    free, trail = {(0, 0)}, [(0, 0)]
    while trail:
        row, column = trail.pop()
        if ways := [(down, right) for down, right in MOVES.values() if (row + 2 * down, column + 2 * right) in rooms]:
            down, right = ways[int(uniform() * len(ways))]
            room = row + 2 * down, column + 2 * right
            rooms.remove(room)
            free |= {(row + down, column + right), room}
            trail += [(row, column), room]
    return free
