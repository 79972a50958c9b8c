"""The sudoku page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from pipeline.puzzles.sudoku import explain, solve
from tests.commands import ROOT
from tests.web.pages import PHONE, button

pytestmark = pytest.mark.slow

SMALL = "..23........34.."
MEDIUM = "..824...9.97........1.8.3.....6.7....245.8.3.3.......1...8....5......9...1..54.8."
HARD = "82.91456..596.7...46.3258.97481639.2936572481512498736284731695.9.8.6...67.2.93.8"
EXPERT = ".56.194231.3.2496.4923561..5.1478.96.48961.5.967532814..92856416.419753..15643..9"
MARKED = (ROOT / "data/sudoku/pencil-marks.txt").read_text()


def cells(page, field):
    return page.locator("#grid input").evaluate_all(f"cells => cells.map(cell => cell.{field})")


def shown(page, field="value"):
    return "".join(each or "." for each in cells(page, field))


def flagged(page, selector):
    return page.locator(f"#grid {selector}").evaluate_all("cells => cells.map(cell => cell.name)")


def cell(page, name):
    return page.locator(f"#grid [name={name}]")


def type_at(page, name, keys):
    cell(page, name).click()
    page.keyboard.type(keys)


def says(page, words):
    expect(page.locator("#verdict")).to_contain_text(words)


def paste(page, text):
    page.get_by_label("Paste a puzzle").fill(text)
    with page.expect_navigation(url=lambda url, old=page.url: url != old):
        button(page, "Read it").click()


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
    assert shown(page) == SMALL
    assert shown(page, "placeholder") == "41..23411234..12"


def test_numbers_of_one_digit_or_two_are_typed_into_a_large_grid(visit):
    page = visit("/sudoku?side=16")
    page.get_by_label("Row 1, column 1", exact=True).focus()
    page.keyboard.type("1.5175 1 2 10 16")
    assert cells(page, "value")[:11] == ["1", "", "5", "1", "7", "5", "1", "2", "10", "16", ""]
    type_at(page, "r1c1", "3 12 - 1 9, 4 ")
    assert cells(page, "value")[:8] == ["3", "12", "", "1", "9", "4", "1", "2"]


@pytest.mark.parametrize("name", ["formats/boxed.ss", "16x16.txt", "25x25.txt"])
def test_a_pasted_sudoku_of_any_side_is_solved_in_its_own_symbols(visit, name):
    text = (ROOT / "data/sudoku" / name).read_text()
    page = visit("/sudoku")
    paste(page, text)
    button(page, "Solve").click()
    expect(page.locator("#verdict")).to_contain_text("solution")
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    filled = "".join(
        map("".join, zip(cells(page, "value"), cells(page, "placeholder"), strict=True))
    )
    assert filled == solve(text).solution.replace(" ", "")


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


def test_no_key_drops_or_misplaces_a_clue(visit):
    page = visit("/sudoku?puzzle=1234341221434321")
    cell(page, "r1c1").click()
    cell(page, "r1c1").click(position={"x": 4, "y": 20})
    page.keyboard.type("4-2 1 0 q")
    says(page, "“q” is not one of 1 to 4")
    assert shown(page) == "4.21.41221434321"

    # As on a phone: no key is named, the caret is before the old digit, and text may be composed.
    page.keyboard.press("Home")
    page.keyboard.insert_text("3")
    keyboard = page.context.new_cdp_session(page)
    for text in ("4", "43"):
        keyboard.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
        )
    page.keyboard.insert_text("43")
    page.evaluate("document.execCommand('delete')")
    assert shown(page) == "4.21.343.1434321"


def test_a_grid_keeps_its_own_symbols_in_a_clash_and_a_reload(visit):
    page = visit("/sudoku?puzzle=0F" + "." * 254)
    type_at(page, "r1c1", "33a")
    says(page, "two 3s in row 1")
    page.reload()
    button(page, "Solve").click()
    says(page, "There is no solution: two 3s in row 1.")
    type_at(page, "r1c1", "0")
    assert shown(page)[:4] == "03A."
    expect(button(page, "Hint")).to_be_disabled()
    expect(page.locator("#no-hint")).to_contain_text("this one is 16×16")


def test_a_game_is_played_to_the_end_and_no_work_is_lost(visit):
    page = visit(f"/sudoku?puzzle={SMALL}")
    page.get_by_label("Play", exact=True).check()
    type_at(page, "r1c3", "1")
    page.keyboard.press("Delete")
    type_at(page, "r1c1", "41\n")
    assert (shown(page), shown(page, "placeholder")) == ("1" + SMALL[1:], "." * 16)
    colors = [
        cell(page, name).evaluate("x => getComputedStyle(x).color") for name in ("r1c1", "r1c3")
    ]
    assert colors[0] != colors[1]

    button(page, "Solve").click()
    says(page, "unique. It took no guess. It differs from your digits in 1 marked cell")
    assert shown(page, "placeholder") == "41..23411234..12"
    button(page, "Hide the solution").click()
    page.get_by_label("Enter clues").check()
    assert shown(page) == SMALL
    type_at(page, "r1c2", "1")
    page.reload()
    page.get_by_label("Play", exact=True).check()
    assert shown(page) == "11" + SMALL[2:]

    for mode, left in (("Play", ".1" + SMALL[2:]), ("Enter clues", "." * 16)):
        page.get_by_label(mode, exact=True).check()
        before = shown(page)
        button(page, "Clear").click()
        assert shown(page) == left
        page.go_back()
        expect(page.locator("#verdict")).not_to_contain_text("cleared")
        assert shown(page) == before

    page = visit(f"/sudoku?puzzle={SMALL}&mode=play&digits=41..23411234..1.")
    type_at(page, "r4c4", "1")
    says(page, "There is a clash")
    page.keyboard.type("2")
    says(page, "complete")


def test_a_new_puzzle_has_the_chosen_level(visit):
    page = visit("/sudoku")
    page.locator("#side").select_option("25")
    expect(button(page, "New puzzle")).to_be_disabled()
    expect(page.locator("#level")).to_have_accessible_description(
        re.compile("too long.*9 × 9|9 × 9.*too long")
    )
    page.locator("#side").select_option("9")
    page.locator("#level").select_option("hard")
    with page.expect_navigation(url=re.compile("mode=play")):
        button(page, "New puzzle").click()
    expect(page.locator("#rating")).to_contain_text("The level is hard")
    expect(page.locator("#level")).to_have_value("hard")
    assert explain(shown(page)).level == "hard"
    assert cells(page, "readOnly") == [each != "." for each in shown(page)]


def test_a_typo_is_corrected_and_a_hint_never_builds_on_a_wrong_digit(visit):
    page = visit("/sudoku", **PHONE)
    paste(page, "8" + MEDIUM[1:])
    expect(page.locator("#no-hint")).to_contain_text("this one has none")
    type_at(page, "r1c1", ".")
    expect(page.locator("#rating")).to_contain_text("The level is medium")
    page.get_by_label("Play", exact=True).check()
    type_at(page, "r1c2", "5")
    button(page, "Hint").click()
    says(page, "wrong digit. Change or erase r1c2.")
    assert flagged(page, ".suspect") == ["r1c2"]

    type_at(page, "r1c2", "3")
    button(page, "Hint").click()
    step = explain(MEDIUM).steps[1]
    says(page, step.text)
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    assert flagged(page, ".hinted") == list(step.cells)
    expect(cell(page, step.placed[0])).to_have_value(str(step.placed[1]))


@pytest.mark.parametrize(
    ("puzzle", "end"), [(HARD, "complete"), (EXPERT, "The hints stop here")], ids=["hard", "expert"]
)
def test_hints_go_on_past_steps_that_only_remove_candidates(visit, puzzle, end):
    steps = explain(puzzle).steps
    assert any(step.removed for step in steps)
    page = visit(f"/sudoku?puzzle={puzzle}")
    for step in steps:
        button(page, "Hint").click()
        says(page, step.text)
        if step.removed:
            page.reload()
            for name, digit in step.removed:
                expect(
                    page.locator(f"[name={name}] + .marks s", has_text=str(digit))
                ).to_be_visible()
    if puzzle == EXPERT:
        button(page, "Hint").click()
    says(page, end)
    assert shown(page) == explain(puzzle).grid


def test_pencil_marks_hold_in_play_and_outlast_a_change_to_another_cell(visit):
    page = visit("/sudoku")
    paste(page, MARKED)
    type_at(page, "r1c2", ".")
    page.reload()
    expect(page.locator("[name=r1c3] + .marks")).to_have_text("124")
    type_at(page, "r1c2", "8")
    button(page, "Hint").click()
    says(page, explain(MARKED).steps[0].text)

    # Its marks leave a 2 and a 3 where the rules alone want a 1.
    solution = solve(MEDIUM).solution
    marks = ["".join(each if each == digit else "." for each in "123456789") for digit in solution]
    marks[solution.index("1")] = ".23......"
    page = visit(f"/sudoku?puzzle={''.join(marks)}&mode=play&digits={solution}")
    says(page, "no 1 among the pencil marks")
    button(page, "Solve").click()
    says(page, "There is no solution")


def test_a_late_answer_is_dropped_and_a_lost_server_is_named(visit):
    page = visit(f"/sudoku?puzzle={MEDIUM}&mode=play")
    page.route("**/hint", lambda route: None)  # It gets no answer.
    with page.expect_request("**/hint"):
        button(page, "Hint").click()
    with page.expect_event("requestfailed"):
        type_at(page, "r1c1", "8")
    says(page, "two 8s in row 1")
    page.unroute("**/hint")
    button(page, "Solve").click()
    says(page, "unique")

    page.context.set_offline(True)
    for name, problem in (("Solve", "#problem"), ("Hint", "#problem"), ("New puzzle", "#unmade")):
        button(page, name).click()
        expect(page.locator(problem)).to_contain_text("The server doesn't answer")
        expect(page.locator(problem)).to_be_in_viewport()
    assert (shown(page), shown(page, "placeholder")) == ("8" + MEDIUM[1:], "." * 81)
    page.get_by_label("Enter clues").check()
    type_at(page, "r1c1", "5")
    expect(page.locator("#rating")).to_contain_text("The level is unknown. The server doesn't")
