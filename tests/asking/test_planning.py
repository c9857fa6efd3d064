import re
import statistics

import pytest

import histree
from histree import NOTHING, Step
from tests.needs import need
from tests.worlds import Fork

TIGER = """discount: 0.95
values: reward
states: left right
actions: listen open-left open-right
observations: left right
T: listen identity
T: open-left uniform
T: open-right uniform
O: listen
0.85 0.15
0.15 0.85
O: open-left uniform
O: open-right uniform
R: listen : * : * : * -1
R: open-left : left : * : * -100
R: open-left : right : * : * 10
R: open-right : left : * : * 10
R: open-right : right : * : * -100
"""


def paid(action, response):
    return response[1]


def mean_return(agent, world, reward, episodes):
    returns = []
    for episode in range(episodes):
        step = world.reset(1000 if episode == 0 else None)
        agent.start(step.response)
        returns.append(0)
        while not step.done:
            action = agent.act(step.allowed)
            step = world.step(action)
            agent.observe(action, step.response)
            returns[-1] += reward(action, step.response)
    return statistics.fmean(returns)


@pytest.mark.parametrize("wanted", ["win", "lose"])
def test_one_model_serves_any_reward(wanted):
    def reward(action, response):
        return response == wanted

    agent = histree.plan(histree.explore(Fork(), 2000), reward, discount=1)
    assert mean_return(agent, Fork(), reward, 30) == 1


@pytest.mark.parametrize(
    ("world", "steps", "least"), [("gym:Taxi", 5000, 7), ("gym:FrozenLake-v1,map_name=8x8", 50_000, 0.5)]
)
def test_a_plan_from_curious_steps_is_near_the_best(world, steps, least):
    need(module="gymnasium")
    agent = histree.plan(histree.explore(world, steps, reward=True), paid)
    assert mean_return(agent, histree.world(world, reward=True), paid, 300) >= least


def test_the_tiger_is_planned_on_beliefs_to_its_published_value(tmp_path):
    (tmp_path / "tiger.pomdp").write_text(TIGER)
    agent = histree.plan(histree.load_machine(tmp_path / "tiger.pomdp", reward=True), paid, discount=0.95)
    agent.start(NOTHING)
    assert agent.values()["listen"] == pytest.approx(19.37, abs=0.02)
    for heard in "left", "right", "left", "left":
        assert agent.act() == "listen"
        agent.observe("listen", (heard, -1))
    assert (agent.act(), agent.act(["open-left", "listen"])) == ("open-right", "listen")


def test_an_agent_goes_on_after_what_the_model_never_saw():
    agent = histree.plan(histree.explore("login", 3000), lambda action, response: response == "data")
    agent.start("a new greeting")
    for action, response in ("connect", "hello"), ("user", "garbled"), ("user", "ok"):
        assert agent.act() == action
        agent.observe(action, response)
    assert agent.act() == "password"


@pytest.mark.parametrize(
    ("reward", "discount", "words"),
    [(1.0, 0.9, "is a function"), (lambda a, r: r, 0.9, "no finite number"), (lambda a, r: 0, 1.5, "from 0 to 1")],
)
def test_a_bad_reward_or_discount_is_named(reward, discount, words):
    with pytest.raises(histree.InputError, match=words):
        histree.plan(histree.explore("login", 50), reward, discount)


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.parametrize("world", ["login", Fork(), "gym:Taxi"])
def test_a_model_passes_for_a_gymnasium_environment(world):
    need(module="gymnasium")
    from gymnasium.utils.env_checker import check_env

    check_env(histree.explore(world, 300).to_gym(reward=lambda action, response: len(str(response))))


def test_the_gymnasium_environment_pays_masks_and_ends():
    need(module="gymnasium")
    env = histree.explore(Fork(), 2000).to_gym(reward=lambda action, response: {"win": 1, "lose": -5}.get(response, 0))
    on, _, left, right = range(4)
    for seed in range(10):
        first, info = env.reset(seed=seed)
        assert list(info["action_mask"]) == [1, 1, 0, 0]
        assert env.step(left)[:4] == (first, -5, False, False)
        env.step(on), env.step(on)
        last, reward, terminated, truncated, _ = env.step(left if env.responses[first] == "go left" else right)
        assert (env.responses[last], reward, terminated, truncated) == ("win", 1, True, False)


def test_a_time_limit_truncates():
    need(module="gymnasium")

    class Timed:
        actions = ("wait",)
        steps = 0

        def reset(self, seed):
            pass

        def step(self, action):
            self.steps += 1
            return Step("tick", done=self.steps % 5 == 0)

    env, ends = histree.explore(Timed(), 100, resettable=False).to_gym(), set()
    for seed in range(50):
        env.reset(seed=seed)
        ends.add(env.step(0)[2:4])
    assert ends == {(False, False), (False, True)}


def test_a_learned_tiger_is_listened_to_as_long_as_the_best_policy_does(tmp_path):
    """Where a door ends the episode, the best waits for a lead of three, and returns 5.16, against 3.99 for two."""
    (tmp_path / "tiger.pomdp").write_text(re.sub(r"(T: open-\w+) uniform", r"\1 : * reset", TIGER))
    agent = histree.plan(histree.explore(tmp_path / "tiger.pomdp", 50_000, reward=True), paid)
    agent.start()
    for heard in "right", "right", "left", "right", "right":
        assert agent.act() == "listen"
        agent.observe("listen", (heard, -1))
    assert agent.act() == "open-left"
