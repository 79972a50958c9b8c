"""The pages of runs, in a real browser."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import pipeline
from pipeline.puzzles import search_class
from pipeline.puzzles.hanoi import Hanoi
from pipeline.puzzles.numbers import Solutions
from tests.commands import ROOT, SWEEP, run, started
from tests.serving import MARKUP, serving
from tests.test_contract import CASES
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
    expect(page.get_by_role("heading", name="Rows 51 to 100 of 130")).to_be_visible()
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


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A server whose folder the tests may change."""
    folder = tmp_path_factory.mktemp("own")
    with serving(folder) as server:
        server.folder = folder
        yield server


def heading(page):
    return page.locator("#result h2")


def test_a_run_that_finishes_changes_its_numbers_with_its_badge(visit, own):
    out = Path(pipeline.run(Hanoi(disks=6), own.folder / "going", shards=3).out)
    for name in ("_SUCCESS", "_shards/00002.json"):
        (out / name).unlink()
    rows, statistic, report = (
        visit(f"/runs/{tab}?run=going&statistic=by_disk", own)
        for tab in ("rows", "statistics", "report")
    )
    expect(rows.locator(".badge")).to_have_text("stopped")
    expect(heading(rows)).to_have_text("Rows 1 to 42 of 42")
    expect(report.frame_locator("iframe").locator(".lead")).to_contain_text("unfinished")
    with rows.expect_download() as download:
        rows.get_by_role("link", name="Download partial CSV").click()
    assert download.value.suggested_filename == "moves-partial.csv"
    rows.get_by_label("Where").fill("disk=")
    assert run(["/bin/sh", "-c", rows.locator("pre").inner_text()], PATH="").status == 0
    for page in (rows, statistic, report):
        expect(page.locator(".badge")).to_have_text("finished")
        assert page.locator("#coverage").inner_text() == ""
    assert heading(rows).inner_text() == "Rows 1 to 50 of 63"
    assert rows.get_by_label("Where").input_value() == "disk="
    assert statistic.locator("tbody tr").first.locator("td").nth(1).inner_text() == "32"
    expect(report.frame_locator("iframe").locator(".lead")).not_to_contain_text("unfinished")


def test_damage_names_its_file_and_a_cure_that_works(visit, own):
    out = Path(pipeline.run(Hanoi(disks=6), own.folder / "hurt", shards=3).out)
    part = out / "moves/part-00001.parquet"
    part.write_bytes(part.read_bytes()[::-1])
    page = visit("/runs/report?run=hurt", own)
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("alert")).to_contain_text("moves/part-00001.parquet can't be read")
    cure = frame.locator("pre").all_inner_texts()
    page.goto("/runs/download.csv?run=hurt")
    assert page.locator("pre").all_inner_texts() == cure
    page.goto("/runs/rows?run=hurt")
    assert run(["/bin/sh", "-c", "; ".join(cure)]).status == 0
    page.reload()
    expect(heading(page)).to_contain_text("of 63")
    part.unlink()
    expect(page.locator(".badge")).to_have_text("damaged")
    expect(page.locator("#state")).to_contain_text("moves/part-00001.parquet is missing")
    assert page.locator("#state pre").inner_text() == cure[1]
    shutil.rmtree(out)
    expect(page.locator("#stale")).to_contain_text("there is no run called 'hurt'")


def test_a_night_is_running_then_stopped_and_a_lost_server_is_noticed(visit, tmp_path, script):
    (script / "hold-0").touch()
    job = f'search = "{ROOT}/tests/searches.py:Squares"\nscript = "{script}"'
    (tmp_path / "night.toml").write_text(f"[jobs.slow]\n{job}")
    with serving(tmp_path / "runs") as server:
        page = visit("/runs", server)
        with started([*SWEEP, "nightly", tmp_path / "night.toml"]):
            expect(page.locator(".badge")).to_have_text(["running", "running"])
            assert not page.locator(".bad:not(:empty)").count()
        expect(page.locator(".badge")).to_have_text(["stopped", "stopped"])
        expect(page.get_by_text("keeps itself up to date")).to_be_visible()
    expect(page.locator("#stale")).to_contain_text("The server doesn't answer")
    expect(page.get_by_text("keeps itself up to date")).to_be_hidden()


def test_a_table_has_one_form_a_total_and_a_way_to_any_page(visit, own):
    search = Solutions(deck="1-4,25", count=4, targets="10-99", near=0)
    rows = pipeline.run(search, own.folder / "table").read()
    page = visit("/runs/rows?run=table", own)
    page.get_by_role("link", name="Last").click()
    expect(heading(page)).to_contain_text(f"to {len(rows):,} of {len(rows):,}")
    page.get_by_label("Where").fill("value>20")
    page.get_by_label("Look up a selection").fill("25 4 3 2")
    page.get_by_label("Sort").fill("-value")
    button(page, "Show").click()
    total = len(rows.query("tiles == '2 3 4 25' and value > 20"))
    expect(heading(page)).to_have_text(f"Rows 1 to 50 of {total}")
    page.get_by_label("Page", exact=False).last.fill("2")
    button(page, "Go").click()
    expect(heading(page)).to_contain_text("Rows 51 to")
    page.get_by_label("Table").select_option("counts")
    button(page, "Show").click()
    expect(heading(page)).to_have_text("Rows 1 to 50 of 90")
    expect(page.locator("main")).to_contain_text("no column for value>20 or -value")
    page.get_by_label("Look up a selection").fill("1 2 3 7")
    button(page, "Show").click()
    expect(page.locator("#result")).to_contain_text("This run has no selection 1 2 3 7")
    page.go_back()
    expect(heading(page)).to_have_text("Rows 1 to 50 of 90")


def test_every_search_has_its_report_and_its_statistics(visit, own, cluster):
    page = visit("/", own)
    for name, options in dict(CASES).items():
        search = search_class(name)(**options)
        stored = pipeline.run(search, own.folder / name, client=cluster.client())
        page.goto(f"/runs/report?run={name}")
        report = page.frame_locator("iframe").locator("#findings")
        expect(report).to_contain_text(pipeline.stats(stored).lines()[0])
        assert "`" not in report.inner_text()
        page.get_by_role("link", name="Statistics").click()
        for link in page.locator("dt a").evaluate_all("links => links.map(link => link.href)"):
            assert own.get(link).status_code == 200, link
    page.goto("/runs/statistics?run=sudoku grade&statistic=pass_at_k")
    page.get_by_label("Split by").fill("row")
    button(page, "Show").click()
    expect(heading(page)).to_have_text("Rows 1 to 18 of 18")
