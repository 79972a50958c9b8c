"""The sudoku page, in a real browser."""

import pytest
from playwright.sync_api import expect

from pipeline.puzzles.sudoku import solve
from tests.commands import ROOT
from tests.web.pages import button

pytestmark = pytest.mark.slow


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
