"""The report, as a real browser shows it."""

import re
import shutil
from pathlib import Path

import pytest

import pipeline
from pipeline.puzzles.hanoi import Hanoi
from pipeline.puzzles.numbers import Reach, check
from pipeline.puzzles.sudoku import Solve
from tests.browsers import chromium
from tests.commands import ROOT
from tests.runs import SEARCHES, Given

PHONE, DESK = 340, 1280
MARKUP = "<img src=x onerror=alert(1)> \"'&amp; {{ 7 * 7 }} $x^$ 数"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report offline. The page must ask for nothing, and have no complaint."""
    noises = []
    page = browser.new_page(offline=True)
    page.on("request", lambda request: request.is_navigation_request() or noises.append(request))
    for event in ("console", "dialog", "pageerror"):
        page.on(event, lambda noise: noises.append(noise))

    def show(run, width=DESK):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(Path(pipeline.report(run, tmp_path / "report.html")).as_uri())
        return page

    yield show
    page.close()
    assert not noises


def figure(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def contrast(one, other):
    """As WCAG defines it."""

    def luminance(colour):
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    darker, lighter = sorted(map(luminance, (one, other)))
    return lighter / darker


def style(element, name):
    return element.first.evaluate("(element, name) => getComputedStyle(element)[name]", name)


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHES)
def test_every_search_has_a_report_that_fits_a_phone(visit, run_of, name):
    page = visit(run_of(name), PHONE)
    shown = page.locator("#findings .lead, #findings > ul li").all_inner_texts()
    assert shown == [line.replace("`", "") for line in pipeline.stats(run_of(name)).lines()]
    assert page.locator("#timings .facts").is_visible()
    assert "`" not in page.text_content("body")
    for listing in page.locator(".scroll:has(.listing)").all():
        assert listing.evaluate("box => box.scrollWidth - box.clientWidth") <= 0
    assert not re.search(r"\b(nan|None|inf)\b", page.inner_text("body"))
    assert overflow(page) == 0


def test_the_pictures_of_reach_show_its_statistics(visit, run_of):
    page, stats = visit(run_of("reach")), pipeline.stats(run_of("reach"))
    plot = figure(page, "Reach by target")
    assert plot.locator(".legend li").all_inner_texts() == ["0 large", "1 large", "2 large"]
    assert {"target", "selections that reach it"} < {
        *plot.locator(".wide text").all_text_contents()
    }
    spots = figure(page, "The hard targets").locator(".heat i")
    tips = spots.evaluate_all("spots => spots.map(spot => spot.title)")
    assert tips == [f"{row.target}: {row.share:.2%}" for row in stats["by_target"].itertuples()]
    shares = (
        figure(page, "Large tiles")
        .locator(".track i")
        .evaluate_all("bars => bars.map(bar => bar.offsetWidth / bar.parentNode.offsetWidth)")
    )
    assert shares == pytest.approx(stats["by_large"]["chance"].tolist(), abs=0.01)


def cells(listing):
    return [row.locator("td").all_inner_texts() for row in listing.locator("tr").all()[1:]]


@pytest.mark.parametrize("name", ["reach", "solutions"])
def test_the_hardest_games_are_shown_with_right_answers(visit, run_of, name):
    run = run_of(name)
    shown = cells(figure(visit(run), "The hardest games"))
    assert len(shown) == 10
    games = run.read("reach" if name == "reach" else "solutions").query("distance == 0")
    solved = games.groupby("target").size()
    assert solved[int(shown[0][1])] == solved.min()
    for tiles, target, expression in shown:
        assert check(expression, tiles, target).right
        rivals = games[games["target"] == int(target)]
        used = rivals["tiles_used"][rivals["tiles"] == tiles].tolist()
        assert used == [rivals["tiles_used"].max()] if name == "reach" else len(used) == 1


def test_the_heat_map_names_each_target_on_a_phone(visit, run_of):
    spots = figure(visit(run_of("reach"), PHONE), "The hard targets").locator(".heat i")
    assert spots.all_inner_texts() == [*map(str, range(1, 131)), "1000"]
    assert spots.first.bounding_box()["width"] > 24
    assert float(style(spots, "fontSize").removesuffix("px")) > 11


def test_a_game_of_cards_lists_its_unsolvable_hands_and_has_no_large_tiles(visit, shards_run):
    run = shards_run(Reach(deck="1-13x4", count=4, targets=24, use_all=True))
    page, hands = visit(run, PHONE), run.read().query("distance > 0")["tiles"].tolist()
    assert (
        figure(page, "The selections that can't make 24").locator("li").all_inner_texts() == hands
    )
    assert "large" not in page.inner_text("#findings").lower()
    assert overflow(page) == 0


def test_bars_that_compare_nothing_are_a_sentence_and_tiny_ones_get_a_log_scale(visit, shards_run):
    rows = [("common", 1, True)] * 999 + [("rare", 1, True)] * 9
    page = visit(shards_run(Given(rows=rows)))
    assert figure(page, "Rows by flag").locator(".level").inner_text() == "1,008 rows (flag: True)."
    assert not figure(page, "Rows by flag").locator(".track").count()
    assert "log scale" in figure(page, "Rows by text").inner_text()
    common, rare = figure(page, "Rows by text").locator(".track i").all()
    assert rare.bounding_box()["width"] / common.bounding_box()["width"] == pytest.approx(
        1 / 3, 0.01
    )
    equal = figure(visit(shards_run(Given(rows=[("a", 1, True), (None, 1, True)]))), "Rows by text")
    assert equal.locator(".level").inner_text() == "1 row for each of these:"
    assert equal.locator("li").all_inner_texts() == ["(none)", "a"]


def test_backticks_in_a_meaning_mark_code(visit, run_of):
    assert "value" in visit(run_of("solutions")).locator("summary code").all_inner_texts()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_and_plots_can_be_read_in_either_scheme_at_either_width(visit, run_of, scheme):
    page = visit(run_of("reach"))
    page.emulate_media(color_scheme=scheme)
    plot = figure(page, "Reach by target")
    card = style(plot, "backgroundColor")
    assert (contrast(card, "0 0 0") < 2) == (scheme == "dark")
    assert contrast(card, style(plot.locator("h3"), "color")) > 7
    assert contrast(card, style(plot.locator("text"), "fill")) > 4.5
    assert contrast(card, style(plot.locator("path[clip-path][style*=series]"), "stroke")) > 3
    for width in (DESK, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        assert plot.locator("svg:visible").count() == 1
        assert plot.locator("svg:visible text").first.bounding_box()["height"] >= 9


@pytest.mark.slow
def test_boards_are_drawn_with_their_clues_and_their_faults(visit, run_of):
    hardest = pipeline.stats(run_of("sudoku"))["hardest"].iloc[0]
    board = (
        figure(visit(run_of("sudoku")), "The puzzles that took the most guesses")
        .locator("table")
        .first
    )
    assert "".join(board.locator("td").all_inner_texts()) == hardest.solution
    assert "".join(board.locator(".given").all_inner_texts()) == hardest.puzzle.replace(".", "")
    squares = figure(visit(run_of("magic")), "Some squares").locator("table")
    assert [square.locator(".wrong").count() for square in squares.all()] == [0, 0, 0, 3, 3, 3]
    boards = figure(visit(run_of("tiles")), "Some boards").locator("table")
    assert [board.locator(".wrong").count() for board in boards.all()] == [0] * 4 + [2] * 4


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_made_puzzles_print_six_to_a_sheet_with_the_solutions_last(visit, run_of, paper):
    page, puzzles = visit(run_of("rated sudoku")), run_of("rated sudoku").read()
    assert figure(page, "Puzzles").locator("table:visible").count() == 6
    page.emulate_media(media="print", color_scheme="dark")
    paper_colour = style(page.locator("body"), "backgroundColor")
    assert contrast(paper_colour, style(page.locator(".sheets .given"), "color")) > 7
    boards = [
        "".join(each.locator("td").all_inner_texts())
        for each in page.locator("table:visible").all()
    ]
    assert boards == [*puzzles["puzzle"].str.replace(".", ""), *puzzles["solution"]]
    pdf = page.pdf(format=paper, margin=dict.fromkeys(("top", "right", "bottom", "left"), "1cm"))
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 2 * len(puzzles) / 6


@pytest.mark.slow
def test_the_largest_grid_does_not_widen_a_phones_page(visit, shards_run):
    page = visit(shards_run(Solve(sources=[str(ROOT / "data/sudoku/25x25.txt")])), PHONE)
    assert page.locator(".board td").count() == 625
    assert overflow(page) == 0


def test_a_files_name_stays_text(visit, shards_run, tmp_path):
    source = tmp_path / f"{MARKUP}.txt"
    shutil.copy(ROOT / "data/sudoku/typo.txt", source)
    page = visit(shards_run(Solve(sources=[str(source)])), PHONE)
    assert source.name in figure(page, "Clues that may be wrong").inner_text()
    assert source.name in figure(page, "The puzzles that took the most guesses").inner_text()
    assert page.locator("img, script").count() == overflow(page) == 0


def test_a_users_own_search_has_a_report_in_which_its_text_stays_text(visit, shards_run):
    class Marked(Given):
        name = f"</title>{MARKUP}"

    page = visit(
        shards_run(Marked(rows=[(MARKUP, 1, True), ("x" * 500, 2, True), (None, 3, False)])), PHONE
    )
    assert page.inner_text("h1") == Marked.name
    assert MARKUP in figure(page, "Rows by text").inner_text()
    assert MARKUP in figure(page, "The first rows of things").inner_text()
    assert page.locator("img, script").count() == overflow(page) == 0


@pytest.mark.slow
def test_an_unfinished_run_says_so_first(visit, shards_run):
    out = Path(shards_run(Hanoi()).out)
    for done in (2, 1, 0):
        (out / f"_shards/0000{done}.json").unlink()
        page = visit(pipeline.open_run(out, partial=True))
        assert f"unfinished: this covers {done} of 3 shards" in page.inner_text(".lead")
