"""Every page, in a real browser."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import pipeline
from pipeline.puzzles.hanoi import Hanoi
from pipeline.puzzles.sudoku import solve
from tests.commands import ROOT
from tests.serving import MARKUP, serving

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

ROUND = "/numbers?tiles=25+50+75+100+3+6&target=952"
SMALL_TILES = "/tiles?across=12+24+356&down=35"
PHONE = {"viewport": {"width": 340, "height": 740}, "has_touch": True}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize(
    "path",
    ["/", ROUND, "/sudoku", "/sudoku?side=25", "/tiles", "/runs"]
    + [
        f"/runs/{tab}?run=game&statistic=by_large"
        for tab in ("question", "report", "statistics", "rows")
    ],
)
def test_a_page_fits_a_phone_and_names_its_controls(visit, path):
    page = visit(path, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    controls = page.locator("main").aria_snapshot().splitlines()
    roles = ("- button", "- textbox", "- combobox", "- checkbox", "- radio", "- link")
    assert not [line for line in controls if line.strip().rstrip(":") in roles]


def test_a_page_says_that_kernels_are_compiling_and_solves_a_round_meanwhile(browser, tmp_path):
    with serving(tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") as cold, browser.new_page() as page:
        page.goto(f"{cold.base_url}{ROUND}")
        expect(page.get_by_text("being compiled")).to_be_visible()
        button(page, "Solve").click()
        expect(page.locator("#solutions")).to_contain_text("952 has 2 solutions.")


def test_tiles_are_picked_from_the_deck_and_the_round_is_solved(visit):
    page = visit("/")
    page.get_by_role("navigation").get_by_text("Numbers").click()
    deck, picks = page.get_by_role("group", name="The deck"), page.locator("#picks li")
    expect(deck.get_by_role("button")).to_have_count(24)
    for tile in (25, 50, 75, 100, 3, 3):
        deck.get_by_role("button", name=str(tile), exact=True, disabled=False).first.click()
    button(page, "Undo").click()
    expect(button(deck, "25")).to_be_disabled()
    for place, digit in (("Tens", "5"), ("Units", "2")):
        button(page.get_by_role("group", name=place), digit).click()
    button(deck, "6").first.click()
    expect(picks).to_have_text(["25", "50", "75", "100", "3", "6"])
    expect(button(page, "Solve")).to_be_disabled()
    button(page.get_by_role("group", name="Hundreds"), "9").click()
    expect(page.get_by_label("Target", exact=True)).to_have_value("952")
    button(page, "Solve").click()
    expect(page.locator("#solutions")).to_contain_text("952 has 2 solutions.")
    expect(page.locator("#solutions .steps li:visible")).to_have_count(5)
    assert page.url.endswith(ROUND)


def test_free_entry_has_other_tiles_and_rules_and_its_link_keeps_them(visit):
    page = visit("/numbers")
    page.get_by_label("Free entry").check()
    page.get_by_label("Up to seven tiles").fill("3 3 8 8")
    page.get_by_label("Target", exact=True).fill("24")
    page.get_by_label("Every tile must be used").check()
    page.get_by_label("fractions").check()
    page.reload()
    button(page, "Solve").click()
    expect(page.locator("#solutions")).to_contain_text("8 ÷ (3 − 8 ÷ 3) = 24")
    page.get_by_label("Up to seven tiles").fill("1 1")
    page.get_by_label("Target", exact=True).fill("999999999999999999")
    page.keyboard.press("Enter")
    expect(page.locator("#solutions")).to_contain_text("is 2, 999999999999999997 away")
    page.get_by_label("Up to seven tiles").fill(MARKUP)
    button(page, "Solve").click()
    expect(page.locator("#problem")).to_have_text("'<img' is not a whole number.")


def test_every_calculation_is_tried(visit):
    page = visit(ROUND.replace("952", "541"))
    button(page, "Try every calculation").click()
    expect(page.locator("#totals")).to_contain_text("Tried all 33,665,406 calculations")
    for name in ("first", "further"):
        expect(page.locator(f"#{name} li")).to_have_count(10)
    expect(page.locator("#closer li").last).to_contain_text("away)")
    assert page.evaluate("document.querySelector('#progress').position") == 1


def test_the_calculations_can_be_stopped(visit):
    page = visit("/numbers?tiles=1+1+2+2+3+3+4&target=6")
    button(page, "Try every calculation").click()
    expect(page.locator("#further li")).to_have_count(10)
    button(page, "Stop").click()
    expect(page.locator("#totals")).to_contain_text("Stopped after")
    expect(page.locator("#first li")).to_have_count(10)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("(100 + 3) × (75 × 6 ÷ 50) + 25", "Right: it makes 952. You score 10 points."),
        ("6+3=9, 9*100=900, 900+50=950", "It makes 950, 2 away. You score 7 points."),
        ("100 / 3 + 6", "Wrong: 100 ÷ 3 is not a whole number. You score 0 points."),
    ],
)
def test_an_answer_gets_its_verdict_and_score(visit, answer, verdict):
    page = visit(ROUND)
    button(page, "Play this one").click()
    page.keyboard.type(f"{answer}\n")
    expect(page.locator("#verdict")).to_contain_text(verdict)


def test_steps_may_be_pasted_a_line_each(visit):
    page = visit(ROUND)
    button(page, "Play this one").click()
    page.locator("#answer").evaluate(
        """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        "100+6=106,\r\n106*3=318\n",
    )
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("318")


def test_a_dealt_round_ends_with_the_clock(visit):
    page = visit("/numbers")
    page.clock.install()
    page.get_by_label("Large tiles").select_option("4")
    button(page, "Deal").click()
    expect(page.get_by_role("timer")).to_be_visible()
    assert {*page.locator("#picks li").all_inner_texts()} > {"25", "50", "75", "100"}
    page.clock.fast_forward(30_000)
    expect(page.locator("#verdict")).to_contain_text("Time is up. No answer. You score 0 points.")


def cells(page, field):
    return page.locator("#grid input").evaluate_all(f"cells => cells.map(cell => cell.{field})")


def test_a_typed_sudoku_has_its_clashes_marked_and_is_solved(visit):
    page = visit("/sudoku?side=4")
    page.get_by_label("Row 1, column 1").focus()
    page.keyboard.type("..22")
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("3")
    expect(page.locator("[aria-invalid=true]")).to_have_count(0)
    button(page, "Solve").click()
    expect(page.locator("#verdict")).to_contain_text("several solutions")
    page.get_by_label("Row 4, column 1").focus()
    page.keyboard.type("34\n")
    expect(page.locator("#verdict")).to_contain_text("The solution is unique.")
    assert "".join(each or "." for each in cells(page, "value")) == "..23........34.."
    assert "".join(each or "." for each in cells(page, "placeholder")) == "41..23411234..12"


def test_numbers_of_one_digit_or_two_are_typed_into_a_large_grid(visit):
    page = visit("/sudoku?side=16")
    page.get_by_label("Row 1, column 1", exact=True).focus()
    page.keyboard.type("1.5175 1 2 10 16")
    assert cells(page, "value")[:11] == ["1", "", "5", "1", "7", "5", "1", "2", "10", "16", ""]


@pytest.mark.parametrize("name", ["formats/boxed.ss", "16x16.txt", "25x25.txt"])
def test_a_pasted_sudoku_of_any_side_is_solved_in_its_own_symbols(visit, name):
    text = (ROOT / "data/sudoku" / name).read_text()
    page = visit("/sudoku")
    page.get_by_label("Paste a puzzle").fill(text)
    with page.expect_navigation():
        button(page, "Read it").click()
    button(page, "Solve").click()
    expect(page.locator("#verdict")).to_contain_text("solution")
    shown = "".join(
        map("".join, zip(cells(page, "value"), cells(page, "placeholder"), strict=True))
    )
    assert shown == solve(text).solution.replace(" ", "")


def test_a_sudoku_with_no_solution_has_its_likely_typo_marked(visit):
    puzzle = solve((ROOT / "data/sudoku/typo.txt").read_text()).puzzle
    page = visit(f"/sudoku?puzzle={puzzle}")
    button(page, "Solve").click()
    expect(page.locator("#grid .suspect")).to_have_accessible_name("Row 8, column 7")
    page.get_by_label("Side", exact=False).last.select_option("6")
    with page.expect_navigation():
        button(page, "New puzzle").click()
    button(page, "Solve").click()
    expect(page.locator("#verdict")).to_contain_text("The solution is unique.")
    assert len(cells(page, "value")) == 36


def strip(page, digits):
    return page.locator(f".strip[value='{digits}']")


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def cell(page, row, column):
    return page.locator(".cell").nth(3 * (row - 1) + column - 1)


def drag(page, digits, destination):
    page.mouse.move(**centre(strip(page, digits).locator("span").first))
    page.mouse.down()
    page.mouse.move(**centre(destination), steps=4)
    page.mouse.up()


def expect_at(page, digits, place):
    expect(strip(page, digits)).to_have_accessible_name(re.compile(f"{place}$"))


def test_tiles_are_dragged_with_the_mouse(visit):
    page = visit(SMALL_TILES)
    drag(page, "12", cell(page, 1, 2))
    drag(page, "12", cell(page, 1, 1))  # Onto a cell that it covers itself.
    expect_at(page, "12", "row 1, column 1")
    for taken_or_edge in (cell(page, 1, 2), cell(page, 2, 3)):
        drag(page, "24", taken_or_edge)
        expect_at(page, "24", "in the tray")
    drag(page, "356", cell(page, 2, 1))
    expect(page.locator("#verdict")).to_contain_text("differ: r1c2 and r2c1")
    expect(page.locator(".differs")).to_have_text(["2", "3"])
    drag(page, "356", page.locator("#tray"))
    expect_at(page, "356", "in the tray")
    button(page, "Undo").click()
    expect_at(page, "356", "row 2, column 1")
    for digits, place in {"356": (3, 1), "24": (2, 1), "35": (1, 3)}.items():
        drag(page, digits, cell(page, *place))
    expect(page.locator("#verdict")).to_contain_text("Solved")
    button(page, "Reset").click()
    expect(page.locator("#tray .strip")).to_have_count(4)


def test_tiles_are_moved_by_touch(visit):
    page = visit(SMALL_TILES, **PHONE)
    strip(page, "35").tap()
    cell(page, 1, 3).tap()
    expect_at(page, "35", "row 1, column 3")
    strip(page, "356").scroll_into_view_if_needed()
    start, end = centre(strip(page, "356").locator("span").last), centre(cell(page, 3, 3))
    screen = page.context.new_cdp_session(page)
    for kind, points in (("Start", [start]), ("Move", [end]), ("End", [])):
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect_at(page, "356", "row 3, column 1")


def test_tiles_are_moved_by_keyboard(visit):
    page = visit(SMALL_TILES)
    moves = {"356": "Enter ArrowDown ArrowDown", "35": "Enter ArrowRight ArrowRight"}
    for digits, keys in {**moves, "24": "Enter ArrowDown", "12": "Enter Delete Space"}.items():
        strip(page, digits).focus()
        for key in keys.split():
            page.keyboard.press(key)
    expect(page.locator("#verdict")).to_contain_text("Solved")


def test_a_new_puzzle_and_ones_own_are_solved(visit):
    page = visit("/tiles")
    page.get_by_label("Side").select_option("6")
    with page.expect_navigation():
        button(page, "New puzzle").click()
    button(page, "Show the solution").click()
    expect(page.locator("#verdict")).to_have_text("This is the only solution.")
    expect(page.locator("#board.solved .strip span")).to_have_count(36)
    page.get_by_label("read across").fill("12 3")
    page.get_by_label("read down").fill("")
    button(page, "Use these").click()
    expect(page.locator("#unread")).to_contain_text("3 cells")
    expect(page.locator("#board.solved .strip span")).to_have_count(36)
    page.get_by_label("read across").fill("12 34")
    with page.expect_navigation():
        button(page, "Use these").click()
    button(page, "Show the solution").click()
    expect(page.locator("#problem")).to_contain_text("no solution")


def test_the_list_of_runs_shows_states_and_nights_and_follows_a_run(visit, folder):
    page = visit("/runs")
    runs = page.get_by_role("list", name="Runs").locator("> li")
    expect(runs.filter(has_text="halfway")).to_contain_text(f"Shard 2: {MARKUP}")
    expect(runs.filter(has_text="damaged")).to_contain_text("can't be read")
    expect(page.get_by_role("list", name="Nights")).to_contain_text("lost: failed")
    try:
        pipeline.run(Hanoi(disks=5), folder / "live", shards=2, max_time=0)
        expect(runs.filter(has_text="live")).to_contain_text("0 of 2 shards")
        page.get_by_role("link", name="live").click()
        pipeline.run(Hanoi(disks=5), folder / "live")
        expect(page.locator(".badge")).to_have_text("finished")
    finally:
        page.goto("/")
        shutil.rmtree(folder / "live")


def test_a_run_is_looked_through(visit):
    page = visit("/runs")
    page.get_by_role("link", name="game").click()
    page.get_by_label("Look up a selection").fill("50 3 25 1")
    button(page, "Look up").click()
    expect(page.locator("tbody td:first-child")).to_have_text(["1 3 25 50"] * 50)
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("heading", name="Rows 51 to 100")).to_be_visible()
    page.get_by_label("Where").fill("target>125")
    button(page, "Show").click()
    for _ in range(2):
        page.get_by_role("link", name="target", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert pd.read_csv(download.value.path())["target"].tolist() == [130, 129, 128, 127, 126]
    page.get_by_role("link", name="Statistics").click()
    page.get_by_role("link", name="by_target").click()
    expect(page.locator("tbody tr")).to_have_count(130)
    page.get_by_role("link", name="Report").click()
    expect(page.frame_locator("iframe").locator(".lead")).to_contain_text("games can be solved")
