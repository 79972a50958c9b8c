"""The tiles page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.serving import serving
from tests.web.pages import PHONE, SMALL_TILES, button

pytestmark = pytest.mark.slow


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


def test_a_tile_held_by_its_middle_lands_where_it_is_seen(visit):
    page = visit(SMALL_TILES)
    # The middle of a two-digit tile is on the line between two cells: either side of it will do.
    for column, nudge in ((1, 4), (2, -4), (1, -4), (2, 4)):
        first, second = centre(cell(page, 2, column)), centre(cell(page, 2, column + 1))
        page.mouse.move(**centre(strip(page, "12")))
        page.mouse.down()
        page.mouse.move((first["x"] + second["x"]) / 2 + nudge, first["y"], steps=2)
        page.mouse.up()
        expect_at(page, "12", f"row 2, column {column}")


def test_tiles_are_moved_by_touch(visit):
    page = visit(SMALL_TILES, **PHONE)
    strip(page, "35").tap()
    cell(page, 1, 3).tap()
    expect_at(page, "35", "row 1, column 3")
    for _ in range(2):  # The first tap chooses it, and the second moves it along itself.
        strip(page, "35").locator("span").last.tap()
    expect_at(page, "35", "row 2, column 3")
    button(page, "Undo").tap()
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


def test_the_board_outlasts_a_reload_reset_and_the_solution(visit):
    # Of the tiles in this link, one overlaps, one sticks out, and one is not in the puzzle.
    page = visit(f"{SMALL_TILES}&placed=12@r1c1+24@r1c2+356@r3c2+99@r2c1")
    expect(page.locator("#board .strip")).to_have_text(["12"])
    drag(page, "35", cell(page, 2, 3))
    page.reload()
    for name, tiles in (("Reset", 0), ("Show the solution", 4)):
        for bring_back in (page.go_back, button(page, "Undo").click):
            button(page, name).click()
            expect(page.locator("#board .strip")).to_have_count(tiles)
            bring_back()
            expect(page.locator("#board .strip")).to_have_text(["12", "35"])
            expect_at(page, "35", "row 2, column 3")
    page.route("**/solve", lambda route: None)
    button(page, "Show the solution").click()
    with page.expect_event("requestfailed"):  # A slow solution must not replace a newer move.
        strip(page, "24").press("Enter")


def test_the_verdict_is_true_with_the_server_gone(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(f"{SMALL_TILES}&placed=12@r1c1+24@r2c1+356@r3c1/35@r1c3", server=server)
        expect(page.locator("#verdict")).to_contain_text("Solved")
    strip(page, "12").press("Delete")
    expect(page.locator("#verdict")).to_have_text("1 tile to place.")
    expect(page.locator("#board.solved")).to_have_count(0)
    for name, problem in (("Show the solution", "#problem"), ("New puzzle", "#unmade")):
        button(page, name).click()
        expect(page.locator(problem)).to_contain_text("doesn't answer")


def test_a_new_puzzle_and_ones_own_are_solved(visit):
    page = visit("/tiles")
    page.get_by_label("Side").select_option("6")
    with page.expect_navigation():
        button(page, "New puzzle").click()
    button(page, "Show the solution").click()
    expect(page.locator("#verdict")).to_have_text("This is the only solution.")
    expect(page.locator("#board.solved .strip span")).to_have_count(36)
    page.get_by_label("read across").fill("12 3")
    page.get_by_label("read down").fill("x")
    button(page, "Use these").click()
    expect(page.locator("#unread")).to_contain_text("Tiles that read down: 'x' is not a tile")
    page.get_by_label("read down").fill("")
    button(page, "Use these").click()
    expect(page.locator("#unread")).to_contain_text("3 cells")
    expect(page.locator("#board.solved .strip span")).to_have_count(36)
    page.get_by_label("read across").fill("12 34")
    with page.expect_navigation():
        button(page, "Use these").click()
    button(page, "Show the solution").click()
    expect(page.locator("#problem")).to_contain_text("no solution")
