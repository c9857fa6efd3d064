"""The page, in headless Chromium."""

import itertools
import shutil

import pytest

from histree.report.formats import render
from histree.report.layout import place
from histree.report.page import notebook_report, page_report


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser-test extra is not installed")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_context(offline=True).new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page, which must raise no error and ask for nothing else."""
    troubles, path = [], tmp_path / "model.html"
    listeners = {
        "pageerror": lambda error: troubles.append(error),
        "console": lambda message: troubles.append(message.text),
        "request": lambda request: request.url == path.as_uri() or troubles.append(request.url),
    }

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not troubles


def rules(page):
    return page.locator("#contexts tr.rule")


def test_a_context_shows_its_distribution_with_counts_and_intervals(visit, lamp):
    page = visit(render(lamp, "html"))
    assert rules(page).count() == 5
    cells = rules(page).filter(has_text="left/dark").locator("td").all_text_contents()
    assert cells == ["left/darklight", "right", "dark", "", "31%", "25.5–36.7%", "81", "30"]  # noqa: RUF001


def test_the_page_has_the_curve_and_what_is_least_known(visit, lamp):
    page = visit(render(lamp, "html"))
    assert page.locator("#curve .line").bounding_box()["width"] > 300
    assert page.locator("#least-known tr").nth(1).locator("td").all_text_contents() == [
        "left/darklight",
        "right",
        "263",
    ]


def test_the_tree_folds_and_unfolds(visit, lamp):
    page = visit(render(lamp, "html"))
    page.click("#fold")
    assert rules(page).count() == 2
    page.click("button.toggle")
    assert rules(page).count() == 4
    page.click("#unfold")
    assert rules(page).count() == 5


def test_search_finds_contexts_inside_folded_branches(visit, forest):
    page = visit(render(forest, "html"))
    page.click("#fold")
    page.fill("#search", "C/R29")
    expected = sum(("c", "r29") in context.past for context in forest.contexts())
    assert page.text_content("#tally") == f"{expected} of 2,000 match"
    assert rules(page).filter(has_text="c/r29").count() == min(expected, 100) > 0


def test_search_puts_the_very_context_first(visit, lamp):
    page = visit(render(lamp, "html"))
    page.fill("#search", "light")
    assert rules(page).locator(".past").all_text_contents() == ["light", "right/dark", "left/darklight"]


def test_zooming_in_on_a_large_machine_keeps_the_chosen_state_in_sight(visit, machine_model):
    page = visit(render(machine_model([(n, "on", "ok", (n + 1) % 80, 1) for n in range(80)]), "html"))
    page.select_option("#state", "40")
    page.click("#zoom")
    state, stage = (page.locator(name).bounding_box() for name in (".state.chosen circle", "#stage"))
    assert state["width"] > 30
    assert 0 < state["x"] - stage["x"] < stage["width"]
    assert 0 < state["y"] - stage["y"] < stage["height"]


def test_a_large_tree_is_drawn_a_part_at_a_time(visit, forest):
    page = visit(render(forest, "html"))
    page.click("#unfold")
    assert rules(page).count() == 100
    page.click("#more")
    assert rules(page).count() == 200


def test_a_wide_branch_shows_more_on_request(visit, forest):
    page = visit(render(forest, "html"))
    page.click("#fold")
    page.locator("button.toggle").first.click()
    assert rules(page).count() == 4 + 8
    page.get_by_role("button", name="more at this level").click()
    assert rules(page).count() > 4 + 8


def test_a_long_distribution_opens_on_request(visit, forest):
    page = visit(render(forest, "html"))
    before = page.locator("#contexts .bar").count()
    page.get_by_role("button", name="5 more", exact=True).first.click()
    assert page.locator("#contexts .bar").count() == before + 5


def test_choosing_a_state_lists_what_it_does(visit, turnstile):
    page = visit(render(turnstile, "html"))
    assert page.locator("#machine .response").all_text_contents() == ["click", "rattle", "blocked"]
    page.click(".state[data-state='1']")
    assert page.locator("#machine .response").all_text_contents() == ["refund", "turn"]
    assert page.locator(".caption.chosen").all_text_contents() == ["push/turn", "coin/refund"]


def test_the_page_shows_starts_ends_and_what_is_not_allowed(visit, gate):
    page = visit(render(gate, "html"))
    assert page.locator(".arrow.entry").count() == 2
    facts = page.locator(".fact bdi").all_text_contents()
    assert facts == ["red 75% -> s0", "green 25% -> s1", "cross/(any)", "cross in 1 state"]
    assert "not allowed: cross" in page.text_content("#about-state")
    assert "ends 20%, or s1" in page.text_content("#machine tbody")
    page.click(".state.final")
    assert "The episode is over" in page.text_content("#about-state")


def test_the_page_points_out_a_rare_answer(visit, crashing):
    page = visit(render(crashing, "html"))
    assert page.locator("#rare td").all_text_contents() == ["in s89", "wait", "crash", "3 in 2,003"]


def test_a_notebook_leaves_out_the_states_of_a_large_machine(visit, crashing):
    page = visit(page_report(crashing, most_contexts=50))
    assert "90 states" in page.text_content("#machine")
    assert page.locator(".state").count() == 0


def test_labels_stay_text_in_the_tree_and_the_title(visit, awkward_tree):
    page = visit(render(awkward_tree, "html", title="</title><b>x</b>"))
    page.click("#unfold")
    shown = set(page.locator("#contexts .action").all_text_contents())
    assert {"'<script>window.ran=1</script>'", "<!--", "&amp;", "$data", r"'\x1b[31mred'"} <= shown
    assert page.title().startswith("</title><b>x</b>")
    assert page.evaluate(
        "[window.ran ?? 0, document.scripts.length, document.querySelectorAll('bdi *, h1 b').length]"
    ) == [0, 2, 0]


def test_labels_stay_text_in_the_machine(visit, machine_model):
    page = visit(render(machine_model([(0, "<i>", "<b>", 1, 1), (1, "<i>", "&lt;", 0, 1)]), "html"))
    assert sorted(page.locator(".caption").all_text_contents()) == ["&lt;", "<b>"]
    assert sorted(page.locator(".sign").all_text_contents()) == ["&lt;", "<b>"]
    assert page.locator("#least-known .action").all_text_contents() == ["<i>", "<i>"]


def test_two_models_in_one_notebook_do_not_disturb_each_other(visit, lamp, awkward_tree):
    first, second = visit(f"<meta charset=utf-8>{notebook_report(lamp)}{notebook_report(awkward_tree)}").frames[1:]
    second.fill("#search", "bold")
    assert (rules(first).count(), rules(second).count()) == (5, 2)


def test_a_shortened_page_keeps_the_way_to_each_context(visit, lamp):
    page = visit(page_report(lamp, most_contexts=2))
    assert rules(page).count() == 3
    assert "leaves out 2 lesser contexts" in page.text_content("#contexts")


def test_a_grid_is_laid_out_as_a_grid():
    edges = [(n, n + 1) for n in range(20) if n % 5 != 4] + [(n, n + 5) for n in range(15)]
    points = place(20, edges)
    lengths = {pair: abs(points[pair[0]] - points[pair[1]]) for pair in itertools.combinations(range(20), 2)}
    assert set(sorted(lengths, key=lengths.get)[: len(edges)]) == set(edges)


@pytest.mark.parametrize("edges", [[], [(0, n) for n in range(12)], list(itertools.combinations(range(12), 2))])
def test_states_never_overlap(edges):
    assert min(abs(a - b) for a, b in itertools.combinations(place(12, edges), 2)) > 0.6
