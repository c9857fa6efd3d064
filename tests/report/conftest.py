"""Models written out by hand, so that a report can be held against known contents."""

import math
import random
from collections import Counter
from dataclasses import dataclass

import pytest

from histree.engine.model.contexts import Context
from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.labels import ANY, NOTHING
from histree.engine.words.noise import Noise


@dataclass(frozen=True)
class Options:
    seed: int = 0


class WrittenModel:
    """Has what the reports read of a Model."""

    open_responses = False
    options = Options()
    resets = 1
    steps = context_steps = 4096
    contexts_left_out = contradicted = 0
    complete_up_to = nondeterminism = None
    noise, causes_left_out = Noise(), False

    def __init__(self, actions, responses, contexts, machine=None):
        self.actions, self.responses, self.starts = tuple(actions), tuple(responses), {}
        self._contexts, self._machine = tuple(contexts), machine
        if machine is None:
            moves = [(0, action, self.responses[0], 0, 9) for action in actions]
            self._machine = written_machine(moves, actions, of_contexts=True)
        marks = sorted({round(2 ** (n / 8)) for n in range(97)})
        self.curve = tuple((steps, 0.2 * steps + 40 * math.tanh(steps / 50)) for steps in marks)
        self.bits_per_step = self.curve[-1][1] / self.steps

    def contexts(self):
        return self._contexts

    def causes(self):
        return ()

    def machine(self):
        return self._machine


def context(past, action, counts, bits_saved, parent=None, information=0.01):
    total = sum(counts.values())
    shares = {response: count / (total + 0.01) for response, count in counts.items()}
    return Context(tuple(past), action, counts, shares, bits_saved, information, parent)


def written_machine(moves, actions, starts=((NOTHING, 0, 1.0),), masks=None, of_contexts=False):
    tries = Counter()
    for source, action, _, _, count, *_ in moves:
        tries[source, action] += count
    transitions = tuple(
        Transition(*move[:5], move[4] / tries[move[:2]], done=move[5:] == (1,), ending=sum(move[5:])) for move in moves
    )
    states = 1 + max(max(move[0], move[3]) for move in moves)
    return StateMachine(states, 0, transitions, 321.0, tuple(starts), of_contexts, tuple(actions), masks or {})


def machine_model(moves, actions=None, **more):
    """`moves` are (source, action, response, target, count), and then the share that ended an episode, if any did."""
    actions = actions or list(dict.fromkeys(move[1] for move in moves))
    responses = list(dict.fromkeys(move[2] for move in moves))
    contexts = [context([], action, {responses[0]: 1}, 0) for action in actions]
    return WrittenModel(actions, responses, contexts, written_machine(moves, actions, **more))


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


@pytest.fixture(scope="session")
def gate():
    """Two starts, a mask, an untried action, an answer that ends the episode, and one that sometimes does."""
    return machine_model(
        [(0, "wait", "green", 1, 30, 0.2), (1, "wait", "green", 1, 1), (1, "cross", "safe", 2, 39, 1)],
        actions=["wait", "cross", "wave"],
        starts=[("red", 0, 0.75), ("green", 1, 0.25)],
        masks={0: ("wait", "wave"), 2: ()},
    )


@pytest.fixture(scope="session")
def crashing():
    """A ring too large for a screen, whose least busy state crashed 3 times beside 2,000."""
    ring = [(n, action, "ok", (n + (action == "next")) % 90, 9000) for n in range(90) for action in ("next", "wait")]
    return machine_model([*ring[:-1], (89, "wait", "ok", 89, 2000), (89, "wait", "crash", 89, 3)])


@pytest.fixture(scope="session")
def crashing_tree():
    """The context that saves least has the rare answer, among others."""
    dull = [context([(ANY, n)], "wait", {"ok": 50}, 100 - n) for n in range(60)]
    counts = {"ok": 2000, "slow": 300, "busy": 200, "late": 150, "crash": 3}
    return WrittenModel(["wait"], [*counts, *range(60)], [*dull, context([(ANY, "ok")], "wait", counts, 0)])
