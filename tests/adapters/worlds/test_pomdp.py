import pytest

import histree

HEAD = "discount: 0.9\nvalues: reward\nstates: cold hot\nactions: wait R\nobservations: no yes\n"
MOVES = "T: wait\n1 0\n0 1\nT: R\n0.2 0.8\n0.2 0.8\n"
SIGHTS = "O: *\n0.9 0.1\n0 1\n"
OVEN = HEAD + "start: 1.0 0.0\n" + MOVES + SIGHTS


@pytest.mark.parametrize(
    "text",
    [
        OVEN,
        OVEN.replace("\n", " "),
        OVEN.replace("\n", "  # café: T: 1\r\n\r\n").encode("cp1252"),
        OVEN.replace(":", " :\t").encode("utf-16"),
        OVEN.replace("states", "States").replace("0.8", "8e-1").replace("0.2", ".2"),
        *(OVEN.replace("start: 1.0 0.0", start) for start in ["start: cold", "start: 0", "start exclude: hot"]),
        OVEN.replace("start: 1.0 0.0", "start include: 0"),
        OVEN.replace(MOVES, "T: * identity\nT:R:*\n0.2 0.8\n"),
        OVEN.replace(MOVES, "T: * : * : * 0.5\nT: 0 identity\nT: 1 : * : hot\n0.8\nT: R: *: 0 0.2\n"),
        OVEN.replace(SIGHTS, "O: * uniform\nO:*:cold 0.9 0.1\nO: * : hot : yes 1\nO: * : hot : no 0\n"),
        OVEN.replace(SIGHTS, "O: * : * 0.9 0.1\nO: * : hot : yes 1.0\n"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is read as")
def test_every_spelling_of_a_problem_reads_alike(written, law, text):
    world = written("oven.POMDP", text)
    assert law(world, "wait") == {"no": 0.9, "yes": 0.1}
    assert law(world, "R", "wait") == {
        ("no", "no"): 0.2 * 0.81,
        ("no", "yes"): 0.2 * 0.09,
        ("yes", "no"): 0.2 * 0.09,
        ("yes", "yes"): 0.2 * 0.01 + 0.8,
    }


def test_the_start_is_uniform_unless_given(written, law):
    assert law(written("a.pomdp", HEAD + MOVES + SIGHTS), "wait") == {"no": 0.45, "yes": 0.55}


def test_rounded_rows_are_made_to_sum_to_one(written, law):
    text = "states: 1 actions: 1 observations: 3 T: 0 identity O: 0 0.33 0.33 0.33"
    assert law(written("a.pomdp", text), 0) == {0: 1 / 3, 1: 1 / 3, 2: 1 / 3}


def test_reset_ends_the_episode_in_a_state_drawn_from_the_start(written, law):
    world = written("a.pomdp", OVEN + "T: wait : hot reset\nT: R : * 0 1")
    assert law(world, "R", "wait") == {("yes", "no"): 0.9, ("yes", "yes"): 0.1}
    assert world.step("R") == "yes"
    assert world.step("wait").done


def test_the_last_matching_reward_joins_the_response(written, law):
    text = OVEN + "R: R : cold : hot : yes 9\nR: * : * : * : * -1\nR: R : cold : hot\n3 2.5\n"
    assert law(written("a.pomdp", text, reward=True), "R") == {("no", -1): 0.18, ("yes", -1): 0.02, ("yes", 2.5): 0.8}
    costs = written("a.pomdp", text.replace("reward", "cost"), reward=True)
    assert law(costs, "wait") == {("no", 1): 0.9, ("yes", 1): 0.1}


def test_a_problem_without_observations_shows_its_state(written, law):
    world = written("a.mdp", "states: cold hot actions: wait R start: cold\n" + MOVES + "R: R : * : hot 1")
    assert world.reset(0) == "cold"
    assert law(world, "R") == {"cold": 0.2, "hot": 0.8}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("An oven\n" + OVEN, "line 1: 'An oven'"),
        (OVEN + "T: wait : warm : cold 1", "line 16: 'warm' is none of the states"),
        (OVEN + "T: wait : 2 : cold 1", "line 16: '2' is none of the states"),
        (OVEN + "T: wait : cold 0.5 0.2 0.3", "line 16: this entry has 3 numbers, and needs 2"),
        (OVEN + "T: wait : cold 0.5 0.4", "line 16: .* sum to 0.9"),
        (OVEN + "T: wait : cold 1.5 -0.5", "line 16: .* must be positive"),
        (OVEN + "T: wait : cold 0,5 0,5", "line 16"),
        (OVEN + "T: wait : cold", "line 16"),
        (OVEN.replace(MOVES, "T:R identity T:wait:cold:cold 1\nT:wait:cold:hot 1\n"), "line 8: .* sum to 2"),
        (OVEN.replace(SIGHTS, ""), "`O: wait : cold` sum to 0"),
        (OVEN.replace("cold hot", "cold cold"), "line 3"),
        ("states: 99999999999", "limit"),
        ("", "`states:` is missing"),
    ],
)
def test_a_malformed_file_gives_its_line(written, text, message):
    with pytest.raises(histree.InputError, match=message):
        written("bad.pomdp", text)


@pytest.mark.parametrize("reward", [False, True])
def test_every_published_problem_reads(shared_data, reward):
    paths = [path for path in (shared_data / "pomdp").iterdir() if path.suffix.lower() == ".pomdp"]
    assert paths
    for path in paths:
        rows = histree.world(path, reward=reward).known_table().rows
        assert all(sum(way.probability for way in cell) == pytest.approx(1) for row in rows for cell in row)


def test_the_tiger_is_heard_on_the_right_side_85_times_in_100(shared_data, law):
    same, other = (0.85**2 + 0.15**2) / 2, 0.85 * 0.15
    left, right = "obs-left", "obs-right"
    expected = {(left, left): same, (right, right): same, (left, right): other, (right, left): other}
    assert law(histree.world(shared_data / "pomdp" / "tiger.pomdp"), "listen", "listen") == expected


@pytest.mark.parametrize(
    ("values", "number", "reward"), [("reward", "- 1", -1), ("COST", "-\n1.5", 1.5), ("cost", "+ 2", -2)]
)
def test_a_sign_may_stand_apart(written, values, number, reward):
    world = written("m.pomdp", OVEN.replace("reward", values) + f"R: * : * : * : * {number}", reward=True)
    assert world.step("wait")[1] == reward


@pytest.mark.parametrize("slip", ["values: costs", "values:", "values reward"])
def test_a_slip_in_values_is_refused(written, slip):
    with pytest.raises(histree.InputError, match=r"line \d: .*values"):
        written("m.pomdp", OVEN.replace("values: reward", slip))
