"""Every page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.serving import serving
from tests.web.pages import PHONE, ROUND, button

pytestmark = pytest.mark.slow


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
    for size in ("100%", "200%"):
        page.evaluate("size => document.documentElement.style.fontSize = size", size)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, size
    controls = page.locator("main").aria_snapshot().splitlines()
    roles = ("- button", "- textbox", "- combobox", "- checkbox", "- radio", "- link")
    assert not [line for line in controls if line.strip().rstrip(":") in roles]


def test_a_page_says_that_kernels_are_compiling_and_solves_a_round_meanwhile(browser, tmp_path):
    with serving(tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") as cold, browser.new_page() as page:
        page.goto(f"{cold.base_url}{ROUND}")
        expect(page.get_by_text("being compiled")).to_be_visible()
        button(page, "Solve").click()
        expect(page.locator("#solutions")).to_contain_text("952 has 2 solutions.")
