"""The papers' equations, transcribed as directly as possible and with no thought for speed.

A history is a pair (past, action), and a model is a dict from histories to dicts of weights.
"""

import math
import random
from collections import Counter
from functools import cache
from itertools import product

import pytest

import histree
from histree import RESET


def omega(number):
    """The length of Elias's omega code for number + 1."""
    number += 1
    return 1 if number == 1 else number.bit_length() + omega(number.bit_length() - 2)


def data_length(counts, weights):
    """P1 eq. 12."""
    total = sum(weights)
    return sum(-c * math.log2(f / total) if f else math.inf for c, f in zip(counts, weights, strict=True) if c)


@cache
def best_weights(counts):
    """P1 eq. 15, over all weights up to a little above the counts."""
    candidates = product(*(range(1, count + 3) if count else [0] for count in counts))
    return min(candidates, key=lambda f: (round(sum(map(omega, f)) + data_length(counts, f), 9), sum(f)))


def child_set_length(n, events):
    if events == 1:
        return 1
    a = math.ceil(events / math.log2(events) - 1)
    if a <= n <= events - a:
        return 1 + events
    return 2 + math.ceil(math.log2(a)) + (n if n < a else events - n) * math.ceil(math.log2(events))


def description_length(model, actions, responses, open_responses=False, episodic=False):
    """P1 section 4."""
    events = len(actions) * len(responses) + (len(responses) + 1) * episodic
    bits = len(actions) + (omega(len(responses)) if open_responses else 0)
    for (past, action), weights in model.items():
        bits += child_set_length(sum(g[1:] == past and y == action for g, y in model if g), events) + 1
        if not past or weights != model[past[1:], action]:
            bits += sum(omega(weights.get(x, 0)) for x in responses)
    return bits


def state(model, past, action):
    """P2 eq. 7."""
    return next(((past[i:], action) for i in range(len(past) + 1) if (past[i:], action) in model), None)


def probability(model, past, action, response):
    """P1 eq. 5 and 6."""
    found = state(model, past, action)
    weights = model[found] if found else sum((Counter(f) for (g, _), f in model.items() if not g), Counter())
    return weights.get(response, 0) / sum(weights.values())


def data_length_under(observed, expected):
    """P1 eq. 10 and 11."""
    bits = 0.0
    for (past, action), counts in observed.items():
        extensions = [f for (g, y), f in observed.items() if g and g[1:] == past and y == action]
        for x, count in counts.items():
            if delta := count - sum(f.get(x, 0) for f in extensions):
                p = probability(expected, past, action, x)
                bits += -delta * math.log2(p) if p else math.inf
    return bits


def observe(events, word_lengths, threshold, depth):
    """P1 sections 3 and 5. An event of None is a gap."""
    model, past = {}, ()
    for event in events:
        if event is None or event[0] is RESET:
            past = (event,) if event else ()
            continue
        action, response = event
        found = state(model, past, action)
        if found is None:
            model[(), action] = Counter()
        elif len(found[0]) < min(depth, len(past)):
            counts = tuple(model[found][x] for x in word_lengths)
            received = sum(model[found][x] * length for x, length in word_lengths.items())
            if received > threshold * sum(map(omega, best_weights(counts))):
                model[past[-len(found[0]) - 1 :], action] = Counter()
        for start in range(len(past) + 1):
            if (past[start:], action) in model:
                model[past[start:], action][response] += 1
        past = (*past, event)[-depth:] if depth else ()
    return model


def quick_gain(counts, fit=best_weights, horizon=256):
    """P2 section 4: (t, n), or None."""
    commonest = counts.index(max(counts))
    before = sum(map(omega, fit(counts)))
    for t in range(1, horizon + 1):
        after = sum(map(omega, fit(tuple(c + t * (x == commonest) for x, c in enumerate(counts)))))
        if after > before:
            return t, after - before
        before = after
    return None


def w(model, g, h):
    """P2 eq. 14."""
    past = h[0]
    return math.prod(probability(model, g + past[:i], *past[i]) for i in range(len(past)))


def counterfactual_model(model):
    """P2 eq. 11 to 14."""
    prefixes = {past[:i] for past, _ in model for i in range(len(past) + 1)}
    starts = {h for h in model if h[0] and h[0][0][0] is RESET}
    return {g: {h: w(model, g, h) for h in model if (g + h[0], h[1]) in model and h not in starts} for g in prefixes}


def reachable_utility(model, gains, past, actions):
    """P2 eq. 16 to 18."""
    f = dict.fromkeys(actions, 0.0)
    for g, h in product((past[i:] for i in range(len(past) + 1)), model):
        first = h[0][0][0] if h[0] else h[1]
        if (g + h[0], h[1]) in model and gains[h] and first is not RESET:
            t, n = gains[h]
            f[first] += w(model, (), h) ** (t - 1) * n * w(model, g, h)
    return f


@pytest.fixture(scope="session")
def slow():
    return type("Equations", (), {name: staticmethod(value) for name, value in globals().items() if callable(value)})


@pytest.fixture(scope="session")
def random_events():
    """Events from a random source of order 2, with a share of starts and gaps among them."""

    def generate(seed, steps, actions="ab", responses=(0, 1), breaks=0.0):
        rng = random.Random(seed)
        laws, events, past = {}, [], ()
        for _ in range(steps):
            if rng.random() < breaks:
                events.append(rng.choice([None, (RESET, histree.NOTHING), (RESET, rng.choice(responses))]))
                past = ()
                continue
            action = rng.choice(actions)
            key = past[-1:] if seed % 2 or (action == actions[0] and len(actions) > 1) else past, action
            law = laws.setdefault(key, [rng.random() ** 3 for _ in responses])
            events.append((action, rng.choices(responses, law)[0]))
            past = (*past, events[-1])[-2:]
        return events

    return generate


@pytest.fixture(scope="session")
def feed():
    def give(learner, events):
        for event in events:
            if event is None:
                learner.skip()
            elif event[0] is RESET:
                learner.start(event[1])
            else:
                learner.observe(*event)
        return learner

    return give
