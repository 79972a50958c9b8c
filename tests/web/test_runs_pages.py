"""The pages of runs, in a real browser."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import pipeline
from pipeline.puzzles.hanoi import Hanoi
from tests.serving import MARKUP
from tests.web.pages import button

pytestmark = pytest.mark.slow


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
