import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from aalpy.utils import bisimilar, load_automaton_from_file

import histree
from histree.report.formats import render
from tests.worlds import Fork, play_fork

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.fixture
def saved(tmp_path):
    def save(model):
        path = tmp_path / "model.dot"
        path.write_text(render(model, "dot"), encoding="utf-8")
        return path

    return save


def drawn(model):
    """The lines of text that Graphviz draws."""
    done = subprocess.run(["dot", "-Tsvg"], input=render(model, "dot").encode(), capture_output=True, check=True)
    assert not done.stderr
    texts = ElementTree.fromstring(done.stdout).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.replace("\xa0", " ") for text in texts]


def plain(labels):
    return [
        label
        for label in labels
        if isinstance(label, str) and label.isprintable() and label not in ("", "1", "(start)")
    ]


@needs_graphviz
def test_graphviz_draws_a_machines_labels_as_text(awkward_machine, awkward_labels):
    lines = {line.removesuffix(":1.0") for line in drawn(awkward_machine)}
    assert {f"{label}/{label}" for label in plain(awkward_labels)} <= lines


def test_a_deterministic_machine_runs_in_aalpy_as_a_mealy_machine(machine_model, saved):
    model = machine_model(
        [(0, "GET", "401 No: log in", 0, 1), (0, 7, "ok", 1, 1), (1, "GET", "text/html", 1, 1), (1, 7, 0, 0, 1)]
    )
    mealy = load_automaton_from_file(saved(model), "mealy")
    assert mealy.execute_sequence(mealy.initial_state, ["GET", 7, "GET", 7]) == ["401 No: log in", "ok", "text/html", 0]


def test_a_stochastic_machine_loads_in_aalpy_with_its_probabilities(turnstile, saved):
    coin = load_automaton_from_file(saved(turnstile), "smm").initial_state.transitions["coin"]
    assert [(state.state_id, *rest) for state, *rest in coin] == [("s1", "click", 0.9), ("s0", "rattle", 0.1)]


def test_rounded_probabilities_sum_to_one(machine_model, saved):
    model = machine_model([(0, "roll", face, 0, count) for face, count in enumerate([10**7, 10**7, 10**7, 1])])
    chances = [way[2] for way in load_automaton_from_file(saved(model), "smm").initial_state.transitions["roll"]]
    assert sum(chances) == pytest.approx(1, abs=1e-12)
    assert min(chances) > 0
    assert len(histree.world(saved(model)).responses) == 4


def test_aalpy_keeps_awkward_labels_apart(awkward_machine, awkward_labels, saved):
    path = saved(awkward_machine)
    kind = path.read_text(encoding="utf-8").partition("automaton_type: ")[2].partition(".")[0]
    automaton = load_automaton_from_file(path, kind)
    assert (len(automaton.states), len(automaton.get_input_alphabet())) == (2, len(awkward_labels))


def test_our_own_reader_gets_awkward_labels_back(awkward_machine, awkward_labels, saved):
    world = histree.world(saved(awkward_machine))
    assert len(world.actions) == len(awkward_labels)
    for label in plain(awkward_labels):
        world.reset(0)
        assert world.step(label) == label


def test_untried_transitions_leave_no_dead_end(machine_model, saved):
    model = machine_model([(0, "a", "x", 0, 9), (0, "b", "y", 1, 2), (1, "a", "z", 2, 1)], actions=["a", "b", "never"])
    mealy = load_automaton_from_file(saved(model), "mealy")
    assert mealy.is_input_complete()
    assert mealy.is_strongly_connected()
    assert render(model, "dot").count("style=dashed") == 3
    world = histree.world(saved(model))
    assert [world.step(action) for action in "bbaab"] == ["y", "y", "z", "x", "y"]


def test_a_learned_machine_answers_in_aalpy_as_the_original_does(machine_model, saved):
    # Only a count of the ticks, whatever idle steps lie between them, tells when the bell rings.
    ticks = [(n, "tick", "ring" if n == 2 else "quiet", (n + 1) % 3, 1) for n in range(3)]
    path = saved(machine_model(ticks + [(n, "wait", "quiet", n, 1) for n in range(3)]))
    original = load_automaton_from_file(path, "mealy")
    learned = load_automaton_from_file(saved(histree.explore(path, 3000)), "mealy")
    assert bisimilar(learned, original)


def test_starts_masks_and_ends_come_back_to_our_reader_and_aalpy_takes_the_likeliest_start(saved):
    path = saved(histree.explore(Fork(), 4000))
    world = histree.world(path)
    firsts = [play_fork(world, seed) for seed in range(300)]
    assert firsts.count("go left") / 300 == pytest.approx(2 / 3, abs=0.1)
    mealy = load_automaton_from_file(path, "mealy")
    assert mealy.execute_sequence(mealy.initial_state, ["on", "on", "left"]) == ["hall", "fork", "win"]


def test_an_answer_that_only_sometimes_ends_an_episode_comes_back_so(machine_model, saved):
    [[cell]] = histree.world(saved(machine_model([(0, "a", "x", 0, 100, 0.25)]))).known_table().rows
    assert {outcome.done: outcome.probability for outcome in cell} == {False: 0.75, True: 0.25}


def test_awkward_first_responses_come_back(machine_model, awkward_labels, saved):
    firsts = plain(awkward_labels)
    model = machine_model([(0, "a", "x", 0, 1)], starts=[(first, 0, 1 / len(firsts)) for first in firsts])
    assert {start.response for start in histree.world(saved(model)).known_table().starts} == set(firsts)
    assert len(load_automaton_from_file(saved(model), "mealy").states) == 1


@needs_graphviz
def test_graphviz_draws_the_starts_and_the_end(gate):
    assert {"red 75%", "green 25%", "end"} <= set(drawn(gate))


def test_a_model_of_contexts_is_written_as_a_machine(saved):
    model = histree.explore("toggle", 2000)
    assert model.machine().of_contexts
    assert len(load_automaton_from_file(saved(model), "smm").states) == model.machine().states
    assert set(histree.world(saved(model)).responses) == set(model.responses)


def test_an_empty_model_loads_in_aalpy(saved):
    assert len(load_automaton_from_file(saved(histree.Learner(["a"]).model()), "mealy").states) == 1
