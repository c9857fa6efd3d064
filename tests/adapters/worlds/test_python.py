import sys

import click
import pytest

import histree
from histree.adapters.worlds.options import WorldOptions
from histree.cli.world_options import world_options
from histree.run.targets import world_arguments

ECHO = """
class Echo:
    actions = ["a", "b"]
    def step(self, action):
        return action * 2
class Needy(Echo):
    def __init__(self, port): ...
def make():
    return Echo()
def broken():
    raise OSError("no device")
echo = Echo()
"""
SYSTEM = """
calls = []
class System:
    def pre(self): calls.append("pre")
    def post(self): calls.append("post")
    def step(self, letter): calls.append(letter)
"""


@pytest.mark.parametrize("spec", ["mine:Echo", "mine:make", "mine:echo", "mine.py:Echo"])
def test_a_class_a_factory_and_an_instance_all_open(module, spec):
    module(ECHO)
    world = histree.world(f"py:{spec}")
    assert (world.actions, world.step("a"), hasattr(world, "reset")) == (["a", "b"], "aa", False)
    assert getattr(world, "shared", False) == spec.endswith("echo")


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("mine", histree.InputError, "MODULE:NAME"),
        ("yours:Echo", histree.InputError, "no module 'yours'"),
        ("mine:Eco", histree.InputError, "no 'Eco' in .*mine.py"),
        ("mine:Needy", histree.InputError, "'port'"),
        ("mine:Echo.actions", histree.InputError, "is no environment"),
        ("json.py:loads", histree.InputError, "rename it"),
        ("mine:broken", histree.EnvironmentFailure, "OSError: no device"),
    ],
)
def test_what_cannot_be_opened_is_explained(module, spec, error, message):
    module(ECHO)
    with pytest.raises(error, match=message):
        histree.world(f"py:{spec}")


def test_a_missing_dependency_is_not_blamed_on_the_name(module):
    module("import not_installed_anywhere")
    with pytest.raises(histree.EnvironmentFailure, match="not_installed_anywhere"):
        histree.world("py:mine:Echo")


def test_each_pre_of_a_system_under_learning_has_one_post(module):
    module(SYSTEM)
    world = histree.world("py:mine:System", actions=["x"])
    for _ in range(2):
        world.reset(None)
        world.step("x")
    world.close()
    world.close()
    assert sys.modules["mine"].calls == ["pre", "x", "post"] * 2


def test_a_system_with_no_alphabet_asks_for_one(module):
    module(SYSTEM)
    with pytest.raises(histree.InputError, match="--actions"):
        histree.world("py:mine:System")


def test_an_alphabet_beside_the_system_is_found(module):
    module(SYSTEM + "input_alphabet = {'y', 'x'}")
    assert histree.world("py:mine:System").actions == ("x", "y")


def test_aalpys_own_system_opens_as_it_is(module):
    pytest.importorskip("aalpy")
    module(
        "from aalpy.SULs import AutomatonSUL\n"
        "from aalpy.utils import get_Angluin_dfa\n"
        "sul = AutomatonSUL(get_Angluin_dfa())\n"
    )
    world = histree.world("py:mine:sul")
    world.reset(0)
    assert set(world.actions) == {"a", "b"}
    assert [world.step(letter) for letter in "abab"] == [False, False, False, True]  # both counts are even


@pytest.mark.parametrize("given", [WorldOptions(), WorldOptions((1, 6), "m:f", True, (0, "0", "a,b")), WorldOptions(3)])
def test_options_survive_the_command_line(given):
    command = click.command()(world_options(lambda world: world))
    assert command.main(world_arguments(given), standalone_mode=False) == given


@pytest.mark.parametrize(("kind", "outputs"), [("MooreMachine", ("dark", "lit")), ("Dfa", (False, True))])
def test_an_automaton_with_outputs_on_its_states_shows_the_first(kind, outputs):
    aalpy = pytest.importorskip("aalpy")
    states = {"a": (outputs[0], {"press": "b"}), "b": (outputs[1], {"press": "a"})}
    world = histree.world(aalpy.AutomatonSUL(getattr(aalpy, kind).from_state_setup(states)))
    assert (world.reset(0).response, world.step("press")) == outputs


def test_a_markov_chain_has_one_action():
    aalpy = pytest.importorskip("aalpy")
    dry, wet = aalpy.McState("s0", "dry"), aalpy.McState("s1", "wet")
    dry.transitions, wet.transitions = [(dry, 0.8), (wet, 0.2)], [(dry, 1.0)]
    model = histree.explore(aalpy.AutomatonSUL(aalpy.MarkovChain(dry, [dry, wet])), 100)
    assert (model.actions, set(model.responses)) == ((None,), {"dry", "wet"})


def test_inputs_that_are_objects_go_by_their_names():
    systems = pytest.importorskip("aalpy.SULs")
    system = systems.PyClassSUL(list)
    system.input_alphabet = [systems.FunctionDecorator(list.append, 7), systems.FunctionDecorator(list.pop)]
    world = histree.world(system)
    world.reset(0)
    assert [world.step(action) for action in ("append[7]", "pop")] == [None, 7]


def test_a_system_that_lists_its_actions_still_gets_pre_and_post():
    namespace = {}
    exec(SYSTEM + "    actions = ['a']", namespace)
    histree.explore(namespace["System"](), 1)
    assert namespace["calls"] == ["pre", "a", "post"]
