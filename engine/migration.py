"""The migration from format 1, which kept only the latest events, and mixed the model with the learners' plans."""

from __future__ import annotations

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.chunk import pack_chunk
from histree.engine.evidence.events import (
    ENDED,
    GAP,
    MAX_HISTORIES,
    NO_RESPONSE,
    START,
    UNMASKED,
    UNTOLD,
    action_of,
    history_of,
    is_event,
    pack_event,
    response_of,
)
from histree.engine.evidence.window import Window
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.learners.mdl.tables import load_table, machine_of
from histree.engine.model.estimates import Estimates
from histree.engine.model.machine import NONE, Machine
from histree.engine.model.tally import Onlooker, Tally
from histree.engine.options import Options
from histree.engine.record import saved_options
from histree.engine.saving.fields import HUGE, Fields, Saved, require
from histree.engine.store import ROOT, TreeStore
from histree.engine.words.alphabets import Alphabets

_MARKED_EVENTS: Final = 1 << 16  # the latest, for which the file has the trees' bits


def migrated(old: Saved) -> Fields:
    """The same model and events in format 2, with no working state."""
    core = old.part("core")
    options, alphabets = saved_options(core.raw("options")), Alphabets.load(core.part("alphabets"))
    modeller = core.part("modeller")
    archive = _archive(core, options, alphabets)
    model: Fields = {"paper": core.raw("modeller")}
    if options.preset != "paper":
        model = {"trees": _trees(modeller.part("forest")), "mdl": _machine(modeller, alphabets, archive)}
    record = _picked(core, "options", "one_action", "bits", "starts", "endings", "curve")
    unknown: Fields = {"mask": UNMASKED, "ending": UNTOLD}
    positions = [_picked(Saved(fields), "age", "latest", "words") | unknown for fields in core.items("positions")]
    return {
        **_picked(old, "actions", "responses", "usable", "note"),
        **(_picked(old, "pending", "asked") if old.has("pending") else {}),
        # Relearning in another order would change the predictions, and lose what came before the events that are left.
        "record": record | {"has_experimented": True, "order_checked": 0},
        "alphabets": core.raw("alphabets"),
        "evidence": {"archive": archive.dump(), "masks": {"sets": []}, "positions": positions},
        "model": model,
        "work": None,
    }


def _picked(saved: Saved, *names: str) -> Fields:
    return {name: saved.raw(name) for name in names}


def _archive(core: Saved, options: Options, alphabets: Alphabets) -> Archive:
    capacity = Window(options.memory // 64).capacity
    now = core.part("trail").integer("now")
    ring = core.part("trail").integers("events", min(now, capacity))
    events = vec[i64]([ring[time % capacity] for time in range(now - len(ring), now)])
    for event in events:
        require(is_event(action_of(event), response_of(event), alphabets.actions, alphabets.responses), "evidence")
    archive = Archive(HUGE, capacity)
    if now > capacity:
        histories = min(len(core.items("positions")), MAX_HISTORIES, now - capacity)
        gaps = vec[i64]([pack_event(GAP, NO_RESPONSE, history, 0) for history in range(histories)])
        archive.begin_after(pack_chunk(gaps, now - capacity))
    bits = 0.0
    if options.preset != "paper":
        bits = sum(core.part("modeller").part("search").floats("marks", -1, -1.0, 1e9))
    followed = _followed(events) if options.resettable else set()
    lasts: dict[int, int] = {}
    for event in events:
        action, response, history = action_of(event), response_of(event), history_of(event)
        # Only where the learner could not ask for a reset is it certain that the world ended an episode.
        is_untold = action == START and lasts.get(history, NONE) in followed
        archive.add(pack_event(action, response, history, UNTOLD if is_untold else ENDED))
        archive.charge(max(bits, 0.0) / float(min(len(events), _MARKED_EVENTS)), False)
        lasts[history] = response
    return archive


def _followed(events: vec[i64]) -> set[int]:
    """The responses that may have been left by a reset: all but those that only ever ended episodes, thrice or more."""
    lasts: dict[int, int] = {}
    endings: dict[int, int] = {}
    followed: set[int] = set()
    for event in events:
        last = lasts.get(history_of(event), NONE)
        if action_of(event) == START:
            endings[last] = endings.get(last, 0) + 1
        else:
            followed.add(last)
        lasts[history_of(event)] = response_of(event)
    return followed | {response for response, count in endings.items() if count < 3}


def _trees(forest: Saved) -> Fields:
    neighbours = forest.part("neighbours")
    return {
        "blind": forest.part("blind").raw("tree") if forest.has("blind") else None,
        "full": forest.part("full").raw("tree") if forest.has("full") else None,
        "neighbours": {"entries": neighbours.raw("entries"), "concentration": neighbours.raw("strength")},
        "odds": forest.raw("odds"),
    }


def _machine(modeller: Saved, alphabets: Alphabets, archive: Archive) -> Fields | None:
    if not modeller.has("machine"):
        return None
    old = modeller.part("machine")
    symbols = Symbols.load(old.part("automaton"), alphabets)
    targets = load_table(old.part("automaton"), "targets", symbols)
    machine = machine_of(symbols, targets, old.part("automaton").integers("uses", len(targets), 0, 1 << 32))
    first_cut = symbols.find(GAP, 0)
    machine.origin = 0 if first_cut < 0 else targets[first_cut]
    estimates = Estimates(machine, alphabets)
    estimates.concentrations.restore(old.part("strengths"))
    _copy_counts(old, estimates, alphabets)
    _count_endings(machine, archive)
    lead = math.log2(modeller.number("odds", 2.0**-100, 2.0**100))
    return {"estimates": estimates.dump(), "lead": lead, "saving": modeller.raw("saving")}


def _copy_counts(old: Saved, estimates: Estimates, alphabets: Alphabets) -> None:
    """The old store had a node for each state, below that for each action, and below that for each last response."""
    machine = estimates.machine
    store = TreeStore.load(old.part("store"), alphabets.responses)
    odds = old.floats("odds", store.nodes(), 1e-12, 1e12)
    for state, state_node in store.children.as_dict(ROOT).items():
        for action, node in store.children.as_dict(state_node).items():
            require(state < machine.states and action < alphabets.actions and store.counts.size(node) > 0, "machine")
            for response, count in store.counts.as_dict(node).items():
                edge = machine.edge(state, action, response)
                if edge == NONE:
                    edge = machine.add_edge(state, action, response, machine.guess(state, action, response), 0)
                machine.count(edge, count)
            cell = machine.cell(state, action)
            estimates.cover()
            estimates.cell_odds[cell] = odds[node]
            for last, below in store.children.as_dict(node).items():
                refinement = estimates.add_refinement(cell, last, odds[below])
                for response, count in store.counts.as_dict(below).items():
                    estimates.refine(refinement, response, count)


def _count_endings(machine: Machine, archive: Archive) -> None:
    walked = machine.uncounted()
    Tally(walked, Onlooker()).read_all(archive)
    machine.endings, machine.sequels = walked.endings[: machine.edges()], walked.sequels[: machine.edges()]
