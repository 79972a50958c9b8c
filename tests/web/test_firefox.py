"""The main flow of each page, in Firefox. The other tests use Chromium."""

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys

from tests.browsers import firefox
from tests.sudoku_samples import RATED
from tests.web.pages import ROUND, SMALL_TILES

pytestmark = pytest.mark.slow


class Page:
    def __init__(self, driver, address):
        self.driver, self._address = driver, address

    def open(self, path):
        self.driver.navigate(f"{self._address}{path}")

    def __getitem__(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def shows(self, selector, text):
        wait = Wait(self.driver, timeout=60, ignored_exceptions=errors.StaleElementException)
        wait.until(lambda _: text in self[selector].text, message=f"{selector} lacks {text!r}")

    def grid(self):
        cells = "[...document.querySelectorAll('#grid input')]"
        return self.driver.execute_script(f"return {cells}.map(c => c.value || '.').join('')")


@pytest.fixture(scope="module")
def page(server, tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as driver:
        yield Page(driver, server.base_url)


def test_a_round_is_solved_searched_and_played_through_a_reload(page):
    page.open(ROUND)
    page["#solve"].click()
    page.shows("#solutions", "952 has 2 solutions.")
    page["#brute"].click()
    page.shows("#totals", "Tried all 33,665,406 calculations")
    page["#play"].click()
    page["#answer"].send_keys("(6+3)*100")
    page.driver.refresh()
    page["#answer"].send_keys("+50", Keys.ENTER)
    page.shows("#verdict", "It makes 950, 2 away. You score 7 points.")


def test_a_sudoku_is_typed_cleared_brought_back_and_played_to_its_end(page):
    page.open("/sudoku?side=4")
    page["[name=r1c1]"].click()
    page.driver.actions.sequence("key", "keys").send_keys("..2x3 ---- 0000 34").perform()
    assert page.grid() == "..23........34.."
    page["#clear"].click()
    page.driver.go_back()
    page["#play"].click()
    for cell, digit in enumerate("4123234112343412"):
        if page.grid()[cell] == ".":
            page[f"[name=r{cell // 4 + 1}c{cell % 4 + 1}]"].send_keys(digit)
    page.shows("#verdict", "The puzzle is complete.")


def test_a_pasted_sudoku_has_a_level_and_a_hint(page):
    puzzle = RATED[min(RATED)]
    page.open("/sudoku")
    page["#text"].send_keys(puzzle)
    page["#paste button"].click()
    page.shows("#rating", "The level is easy")
    page["#hint"].click()
    page.shows("#verdict", "single")
    assert page.grid().count(".") == puzzle.count(".") - 1


def test_tiles_are_dragged_and_stay_through_a_reload(page):
    page.open(SMALL_TILES)
    for digits, cell in {"12": 1, "24": 4, "356": 7, "35": 3}.items():
        mouse = page.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=page[f".strip[value='{digits}'] span"]).pointer_down()
        mouse.pointer_move(0, 0, origin=page[f".cell:nth-child({cell})"]).pointer_up().perform()
    page.shows("#verdict", "Solved")
    page.driver.refresh()
    page.shows("#verdict", "Solved")


def test_a_run_has_its_rows_and_its_report_or_the_error_in_a_frame(page):
    page.open("/runs/rows?run=game")
    page["[name=tiles]"].send_keys("50 3 25 1", Keys.ENTER)
    page.shows("#result h2", "Rows 1 to 50 of 130")
    for run, words in {"game": "games can be solved", "cut": "part-00000.parquet"}.items():
        page.open(f"/runs/report?run={run}")
        page.driver.switch_to_frame(page["iframe"])
        page.shows("main", words)
        page.driver.switch_to_frame()
