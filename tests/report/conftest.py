"""Models written out by hand, so that a report can be held against known contents."""

import math
import random
from dataclasses import dataclass

import pytest

from histree.engine.model.contexts import Context
from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.labels import ANY


@dataclass(frozen=True)
class Options:
    seed: int = 0


class WrittenModel:
    """Has what the reports read of a Model."""

    open_responses = False
    options = Options()
    resets = 1
    steps = 4096

    def __init__(self, actions, responses, contexts, machine=None):
        self.actions, self.responses, self.starts = tuple(actions), tuple(responses), {}
        self._contexts, self._machine = tuple(contexts), machine
        marks = sorted({round(2 ** (n / 8)) for n in range(97)})
        self.curve = tuple((steps, 0.2 * steps + 40 * math.tanh(steps / 50)) for steps in marks)
        self.bits_per_step = self.curve[-1][1] / self.steps

    def contexts(self):
        return self._contexts

    def machine(self):
        return self._machine


def context(past, action, counts, bits_saved, parent=None, information=0.01):
    total = sum(counts.values())
    shares = {response: count / (total + 0.01) for response, count in counts.items()}
    return Context(tuple(past), action, counts, shares, bits_saved, information, parent)


def machine_model(moves, states=None, actions=None):
    """`moves` are (source, action, response, target, count)."""
    tries = {}
    for source, action, _, _, count in moves:
        tries[source, action] = tries.get((source, action), 0) + count
    transitions = tuple(Transition(*move, move[4] / tries[move[:2]]) for move in moves)
    actions = actions or list(dict.fromkeys(move[1] for move in moves))
    responses = list(dict.fromkeys(move[2] for move in moves))
    states = states or 1 + max(max(move[0], move[3]) for move in moves)
    contexts = [context([], action, {responses[0]: 1}, 0) for action in actions]
    return WrittenModel(actions, responses, contexts, StateMachine(states, 0, transitions, 321.0))


@pytest.fixture(name="machine_model", scope="session")
def machine_model_fixture():
    return machine_model


@pytest.fixture(scope="session")
def lamp():
    """Five contexts."""
    return WrittenModel(
        ["left", "right"],
        ["dark", "light"],
        [
            context([], "left", {"dark": 2000}, 900),
            context([("right", "dark")], "right", {"light": 500}, 700, parent=4),
            context([("left", "dark"), (ANY, "light")], "right", {"dark": 81, "light": 182}, 30, 3, information=0.5),
            context([(ANY, "light")], "right", {"dark": 1200, "light": 133}, 20, parent=4),
            context([], "right", {}, 0, information=9),
        ],
    )


@pytest.fixture(scope="session")
def forest():
    """2,000 contexts, some with many responses."""
    rng = random.Random(0)
    actions, responses = ["a", "b", "c", "d"], [f"r{n}" for n in range(30)]
    contexts = [context([], action, {"r0": 5}, 1e6) for action in actions]
    taken = set()
    while len(contexts) < 2000:
        parent, event = rng.randrange(len(contexts)), (rng.choice(actions), rng.choice(responses))
        if (parent, event) not in taken:
            taken.add((parent, event))
            seen = rng.sample(responses, rng.choice([1, 1, 2, 3, 9]))
            counts = {response: 500 // (n + 1) for n, response in enumerate(seen)}
            shorter = contexts[parent]
            contexts.append(context([event, *shorter.past], shorter.action, counts, 1e5 / len(contexts), parent))
    return WrittenModel(actions, responses, contexts)


@pytest.fixture(scope="session")
def turnstile():
    """A machine that jams now and then."""
    return machine_model(
        [
            (0, "coin", "click", 1, 90),
            (0, "coin", "rattle", 0, 10),
            (0, "push", "blocked", 0, 70),
            (1, "coin", "refund", 1, 3),
            (1, "push", "turn", 0, 88),
        ]
    )


@pytest.fixture(scope="session")
def awkward_labels():
    """Text that a page, DOT, AALpy's reader or a terminal might take for something else."""
    return [
        "<script>window.ran=1</script>",
        "<b>bold</b>",
        "<!--",
        'say "hi"',
        "it's",
        "back\\slash\\",
        "\\N",
        "a/b",
        "code:0.5",
        "&amp;",
        "{x}",
        " padded ",
        "$data",
        "[red]x[/red]",
        "__start0 -> s1",
        "007",
        "²",
        "日本語",
        "\x1b[31mred",
        "\x9b2J",
        "two\nlines",
        "\u202eback",
        "",
        "(start)",
        "1",
        1,
        2.5,
        None,
        b"\xff",
        (1, "a"),
    ]


@pytest.fixture(scope="session")
def awkward_tree(awkward_labels):
    roots = [context([], label, {label: 3}, 9) for label in awkward_labels]
    longer = [context([(label, label)], label, {label: 2}, 1, n) for n, label in enumerate(awkward_labels)]
    return WrittenModel(awkward_labels, awkward_labels, roots + longer)


@pytest.fixture(scope="session", params=["deterministic", "stochastic"])
def awkward_machine(request, awkward_labels):
    """Each label, as an action, is answered by itself."""
    moves = [(state, label, label, 1 - state, 3) for state in (0, 1) for label in awkward_labels]
    if request.param == "stochastic":
        moves.append((1, awkward_labels[0], awkward_labels[1], 1, 1))
    return machine_model(moves)
