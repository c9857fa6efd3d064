import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import histree
from histree.engine.build import COMPILED
from histree.engine.options import POLICIES

# Sets stand wherever a list may, since their order follows the hash seed.
SCRIPT = """
import hashlib, random
from histree import RESET, Code, Engine, Learner
from histree.engine.build import COMPILED

print(COMPILED)
for options in {}, {"resettable": True, "memory": 2**16, "seed": -(2**63)}, {"policy": "random", "seed": 2**64 - 1}:
    learner = Learner({"idle", "count", "toss"}, **options)
    chance, count, actions = random.Random(0), 0, []
    for step in range(500):
        action = learner.act(None if step % 5 else {"count", "toss"})
        actions.append(str(action)[0])
        if action is RESET:
            learner.start()
            count = 0
        else:
            count += action == "count"
            learner.observe(action, chance.choice("xy") if action == "toss" else action == "count" and count % 3 == 0)
    print("".join(actions), learner.model().machine(), hashlib.sha256(learner.to_bytes()).hexdigest())

engine = Engine(Code({"00", "01", "10", "11"}))
print(engine.act(), *engine.feed("1" * 20))
"""


def output_of(folder, hash_seed):
    settings = {**os.environ, "PYTHONPATH": str(folder), "PYTHONHASHSEED": str(hash_seed)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=folder, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture(scope="module")
def installed():
    return output_of(Path(histree.__file__).parent.parent, 1)


def test_the_hash_seed_changes_nothing(installed):
    assert output_of(Path(histree.__file__).parent.parent, 2) == installed


@pytest.mark.skipif(not COMPILED, reason="there is no compiled engine to compare with")
def test_the_interpreted_engine_takes_the_same_actions_and_saves_the_same_bytes(installed, tmp_path):
    binaries = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(histree.__file__).parent, tmp_path / "histree", ignore=binaries)
    interpreted = output_of(tmp_path, 1)
    assert (installed[0], interpreted[0]) == ("True", "False")
    assert interpreted[1:] == installed[1:]
    assert any("StateMachine" in line for line in installed)


@pytest.mark.parametrize("policy", POLICIES)
def test_one_seed_and_one_list_of_responses_give_one_list_of_actions(policy):
    def actions(seed):
        learner, taken = histree.Learner("abc", policy=policy, seed=seed), []
        for step in range(200):
            taken.append(learner.act())
            learner.observe(taken[-1], step * step % 7)
        return taken

    assert actions(1) == actions(1) != actions(2)


def test_the_names_of_labels_do_not_change_the_run(explored):
    learner, run = explored("maze", 1000, responses=None)
    renamed, numbers = histree.Learner(range(4, 0, -1)), dict(zip(run.world.actions, range(4, 0, -1), strict=True))
    for action, response in run.events:
        assert renamed.act() == numbers[action]
        renamed.observe(numbers[action], (response[::-1],))
    assert renamed.bits == learner.bits
