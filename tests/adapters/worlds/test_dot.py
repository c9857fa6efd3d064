import json
import random
import shutil
import subprocess
from types import SimpleNamespace

import pytest

import histree
from histree import NOTHING, Step
from histree.adapters.worlds.dot import read_dot
from histree.adapters.worlds.dot_graph import read_graph
from histree.engine.model.state_machine import StateMachine, Transition
from histree.report.dot import dot_report

MEALY = 'digraph g {\n__start0 -> s0;\ns0 -> s1 [label="push/café"];\ns1 -> s0 [label="push/7"];\n}\n'


def having(machine, actions, responses):
    """As much of a model as its DOT file needs."""
    return SimpleNamespace(actions=actions, responses=responses, machine=lambda: machine, causes=tuple, noise=None)


def graph(*lines):
    return "\n".join(["digraph {", "__start0 -> a", *lines, "}"])


@pytest.mark.parametrize(
    "text",
    [
        MEALY,
        MEALY.replace("/", " / "),
        MEALY.replace("\n", " "),
        MEALY.replace("\n", "\r\n").encode("utf-8-sig"),
        MEALY.replace(" ", "\xa0"),
        MEALY.encode("utf-16"),
        MEALY.encode("cp1252"),
        "// learned\n" + MEALY.replace("s0 ->", '/* s0 -> s9 */ "s0":n ->'),
        MEALY.replace("s1 -> s0", "subgraph cluster { s1 -> s0").replace("}", "}}"),
        MEALY.replace('[label="push/7"]', "").replace("s1 ->", 'edge [label="push/7"] s1 ->'),
        MEALY.replace('"push/café"', "<push<br />caf&eacute;>").replace('"push/7"', "<push<br/>7>"),
        MEALY.replace("__start0 ->", "init [shape=point] init ->"),
        MEALY.replace("__start0 -> s0", 'init [style=invis] init -> s0 [label="start"]'),
        MEALY.replace("__start0 -> s0", "s0 [initial=true]; s1 -> s0 [style=invis]"),
        MEALY.replace('"]', '"; color=blue][weight=-.5,]').replace("digraph", "STRICT DiGraph"),
        MEALY.replace('"push/7"', '"pu" + "sh/\\\n7"').replace("s1 ->", "# a remark\n{s1} ->"),
        MEALY.replace("push/7", "push /\\n7\\l").replace("];", "] // ; s0 -> s0"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is read as")
def test_every_spelling_of_a_mealy_machine_reads_alike(written, text):
    world = written("door.DOT", text)
    assert (world.actions, world.reset(0)) == (("push",), None)
    assert [world.step("push") for _ in range(3)] == ["café", 7, "café"]


@pytest.mark.parametrize("label", ['"{}"', '"x|{}"', '"{{ x | {} }}", shape=record', '"x / {}"'])
def test_a_moore_machine_shows_the_output_of_each_state(written, label):
    nodes = f"a [label={label.format('off')}]", f"b [label={label.format('on')}]"
    world = written("m.dot", graph(*nodes, "a -> b [label=go]", "b -> a [label=go]"))
    assert [world.reset(0), world.step("go"), world.step("go")] == ["off", "on", "off"]


def test_a_dfa_says_whether_it_accepts(written):
    world = written("m.dot", graph("node [shape=doublecircle]", "a -> b [label=0]", "b -> a [label=0]"))
    assert [world.reset(0), world.step(0)] == [False, True]


def test_probabilities_are_read_in_each_form(written, law):
    mdp = graph('a [label="x|y"]', "b [label=z]", 'a -> a [label="go:0.25"]', 'a -> b [label="go:0.75"]')
    assert law(written("m.dot", mdp), "go") == {"x|y": 0.25, "z": 0.75}
    mealy = graph('a -> a [label="go/code:200:0.9"]', 'a -> a [label="go/a/b:1e-1"]')
    assert law(written("m.dot", mealy), "go") == {"code:200": 0.9, "a/b": 0.1}
    assert law(written("m.dot", graph("a -> a [label=0.3]", "a -> b [label=0.7]")), None) == {"a": 0.3, "b": 0.7}
    assert law(written("m.dot", graph('a -> a [label="i/x"]', 'a -> a [label="i/y"]')), "i") == {"x": 0.5, "y": 0.5}


def test_a_status_code_is_no_probability(written):
    assert written("m.dot", graph('a -> a [label="get/status:200"]')).step("get") == "status:200"


def test_escapes_stand_for_their_characters(written):
    world = written("m.dot", graph(r'a -> a [label="GET &#47;/\"q\" \\ &#27;&amp;x&not_y"]'))
    assert world.step("GET /") == '"q" \\ \x1b&x&not_y'


def test_missing_edges_are_masked_and_a_dead_end_ends_the_episode(written):
    world = written("m.dot", graph('a -> b [label="i/1"]', 'b -> c [label="j/2"]'))
    assert world.reset(0) == Step(NOTHING, allowed=("i",))
    assert [world.step("i"), world.step("j")] == [Step(1, allowed=("j",)), Step(2, done=True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graph('a -> a [label="i/x"]', "a -> [label"), "line 4: this is not valid DOT"),
        (MEALY[:-2], "ends too soon"),
        (MEALY + "stray", "line 6"),
        ("", "not valid DOT"),
        ("graph { a -- b }", "one digraph"),
        ("digraph { a }", "marks 0 initial states"),
        (graph(), "no edge leaves"),
        (graph("a -> a"), "line 3: .* has no label"),
        (graph('a -> a [label="i/x"]', 'a -> a [label="j/x"]', 'a -> a [label="k"]'), "line 5: .* lacks a `/`"),
        (graph('a -> a [label="i:1.0"]', 'a -> a [label="j:1.0"]', 'a -> a [label="k"]'), "line 5: .* lacks a `:p"),
        (graph('a -> a [label="i:0.5"]', 'a -> b [label="i:0.4"]'), "line 3: .* sum to 0.9"),
        (graph('a -> a [label="i\\nj / x"]'), "line 3: .* one transition or several"),
        (graph("a [peripheries=2]", 'a -> b [label="i/x"]', 'b -> a [label="i/x"]'), "may end the input or belong"),
        (graph("{" * 5000 + "}" * 5000), "nests braces"),
    ],
)
def test_a_malformed_file_is_explained(written, text, message):
    with pytest.raises(histree.InputError, match=message):
        written("bad.dot", text)


def assert_same_behaviour(world, automaton):
    """Walk our world, and have AALpy's automaton confirm each step."""
    choose = random.Random(0).choice
    for episode in range(20):
        world.reset(episode)
        automaton.reset_to_initial()
        for _ in range(20):
            response = world.step(action := choose(world.actions))
            if hasattr(automaton, "step_to"):
                assert automaton.step_to(action, response) == response
            else:
                assert str(automaton.step(action)) == str(response)


@pytest.mark.parametrize("kind", ["mealy", "moore", "dfa"])
def test_what_aalpy_writes_behaves_as_it_does_there(tmp_path, kind):
    utils = pytest.importorskip("aalpy.utils")
    random.seed(0)
    automaton = utils.generate_random_deterministic_automata(kind, 6, 3, 3)
    automaton.save(str(tmp_path / "saved"))
    assert_same_behaviour(histree.world(tmp_path / "saved.dot"), automaton)


@pytest.mark.parametrize(("name", "kind"), [("cc2650", "mealy"), ("car_alarm", "moore"), ("first_grid", "mdp")])
def test_published_models_behave_as_in_aalpy(shared_data, name, kind):
    path = shared_data / "dot" / f"{name}.dot"
    automaton = pytest.importorskip("aalpy.utils").load_automaton_from_file(path, kind)
    assert_same_behaviour(histree.world(path), automaton)


@pytest.mark.parametrize(("name", "states", "actions"), [("jsse", 9, 8), ("mosquitto", 18, 9), ("openssl", 7, 7)])
def test_published_models_are_complete(shared_data, name, states, actions):
    rows = histree.world(shared_data / "dot" / f"{name}.dot").known_table().rows
    assert [[len(cell) for cell in row] for row in rows] == [[1] * actions] * states


@pytest.mark.parametrize("label", ["a/b", "a / b", "x:0.5", ' "q" ', "a\\", "&amp;", "<b>", "{a|b}", "007", 7, "é"])
@pytest.mark.parametrize("chance", [1.0, 0.75])
def test_a_machine_that_we_drew_reads_back(written, law, label, chance):
    moves = [Transition(0, label, label, 0, 3, chance), Transition(0, label, "other", 0, 1, 1 - chance)]
    machine = StateMachine(1, 0, tuple(move for move in moves if move.probability), 1.0, actions=(label,))
    model = having(machine, (label,), (label, "other"))
    world = written("drawn.dot", dot_report(model))
    assert law(world, label) == {move.response: move.probability for move in machine.transitions}


def test_a_tree_that_an_earlier_release_drew_is_said_to_be_no_world(written):
    with pytest.raises(histree.InputError, match="draws a context tree"):
        written("tree.dot", 'digraph histree {\nc0 [label="after anything"];\nc0 -> c1;\n}')


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (['a -> a [label="x/y", ending=often]'], "line 3: .* has ending='often'"),
        (['a -> a [label="x/y", ending=2]'], "a number from 0 to 1"),
        (["__start0 -> a [probability=0.1]", 'a -> a [label="x/y"]'], "sum to 0.6"),
    ],
)
def test_a_bad_share_is_explained(written, lines, message):
    with pytest.raises(histree.InputError, match=message):
        written("bad.dot", graph(*lines))


def moves(world):
    table = world.known_table()
    return sorted(
        f"{state} {action}>{outcome.response} {outcome.state}"
        for state, row in enumerate(table.rows)
        for action, cell in zip(table.actions, row, strict=True)
        for outcome in cell
    )


@pytest.mark.parametrize(
    "label",
    [
        '"i / x\nj / x"',
        r'"i/x\nj/x\n"',
        r'"i/x\lj/x\l"',
        "<i / x<br/>j / x>",
        "<<table><tr><td>i/x</td></tr><tr><td>j/x</td></tr></table>>",
        '"i/x, j/x"',
        '"i, j / x"',
    ],
)
def test_one_label_may_hold_several_transitions(written, label):
    world = written("m.dot", graph(f"a -> b [label={label}]", 'b -> a [label="i/y"]', 'b -> b [label="j/1, 2"]'))
    assert moves(world) == ["0 i>x 1", "0 j>x 1", "1 i>y 0", "1 j>1, 2 1"]


@pytest.mark.parametrize("accepting", ["shape=doublecircle", "peripheries=2", 'shape="DoubleOctagon"'])
@pytest.mark.parametrize("inputs", [("GET /in", "GET /out"), ("/a", "/b"), ("text/html", "text/css"), ("GET /", "x")])
def test_the_inputs_of_a_dfa_may_hold_slashes(written, accepting, inputs):
    on, off = inputs
    lines = f"b [{accepting}]", f'{{a b}} -> b [label="{on}"]', f'a, b -> a [label="{off}"]'
    world = written("m.dot", graph(*lines))
    assert (world.actions, world.reset(0), world.step(on), world.step(off)) == (inputs, False, True, False)


@pytest.mark.parametrize("label", [r"0\n1", "0,1"])
def test_a_dfa_s_label_may_list_inputs(written, label):
    lines = "b [peripheries=2]", "a -> a [label=0]", "a -> b [label=1]", f'b -> b [label="{label}"]'
    assert moves(written("m.dot", graph(*lines))) == ["0 0>False 0", "0 1>True 1", "1 0>True 1", "1 1>True 1"]


def test_slashes_in_the_inputs_of_other_kinds(written, law):
    mealy = graph('a -> a [label="GET /in / ok"]', 'a -> a [label="GET /out / no"]')
    assert moves(written("m.dot", mealy)) == ["0 GET /in>ok 0", "0 GET /out>no 0"]
    mdp = graph('a -> a [label="x/1:0.5"]', 'a -> b [label="x/1:0.5"]', 'a -> b [label="x/2:1"]')
    assert law(written("m.dot", mdp), "x/2") == {"b": 1}


def test_a_mealy_machine_may_ring_a_state(written):
    lines = "b [shape=doublecircle]", 'a -> b [label="i/x"]', 'b -> a [label="i/y"]'
    assert moves(written("m.dot", graph(*lines))) == ["0 i>x 1", "1 i>y 0"]


def test_with_no_arrow_it_starts_at_the_first_edge_and_says_so(written):
    with pytest.warns(UserWarning, match="starts at 's0'"):
        world = written("m.dot", MEALY.replace("__start0 -> s0", "s1"))
    assert world.step("push") == "café"


def test_guesses_can_be_left_out(tmp_path):
    moves = Transition(0, "i", "x", 1, 3, 1.0), Transition(1, "j", "y", 0, 3, 1.0)
    machine = StateMachine(2, 0, moves, 1.0, actions=("i", "j"))
    model = having(machine, ("i", "j"), ("x", "y"))
    (tmp_path / "m.dot").write_text(dot_report(model))
    counts = [
        sum(bool(cell) for row in read_dot(tmp_path / "m.dot", each).rows for cell in row) for each in (True, False)
    ]
    assert counts == [4, 2]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_the_edges_are_those_that_graphviz_finds(tmp_path):
    (tmp_path / "m.dot").write_text(
        """digraph "a b" { Edge [label=d]; a -> b -> c; nodes -> edge1 [label=1.5] rank = same
        subgraph s { edge [label="in" + "ner"] é:p:n -> {x; y -> z} } -> -1; "q r", s -> t [label="]; {"] [x=y]
        u->v[label=last;];/* u -> w */ v -> u [label=<<b>b</b>>] [label=two] }"""
    )
    theirs = json.loads(subprocess.check_output(["dot", "-Tdot_json", tmp_path / "m.dot"]))
    names = [each["name"] for each in theirs["objects"]]
    expected = [(names[edge["tail"]], names[edge["head"]], edge["label"]) for edge in theirs["edges"]]
    assert sorted(edge[:3] for edge in read_graph(tmp_path / "m.dot").edges) == sorted(expected)


@pytest.mark.parametrize("response", ["status:201", "status:1", "ratio:0.5"])
def test_aalpy_reads_a_colon_in_a_mealy_output(tmp_path, response):
    (tmp_path / "m.dot").write_text(histree.render(histree.fit([response] * 9, actions=["get"] * 9), "dot"))
    automaton = pytest.importorskip("aalpy.utils").load_automaton_from_file(tmp_path / "m.dot", "mealy")
    assert automaton.initial_state.output_fun["get"] == histree.world(tmp_path / "m.dot").step("get") == response
