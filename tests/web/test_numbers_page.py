"""The numbers page, in a real browser."""

import contextlib
import json
import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.commands import wait_until
from tests.serving import MARKUP, serving
from tests.web.pages import PHONE, ROUND, button

pytestmark = pytest.mark.slow

LONG_SEARCH = "/numbers?tiles=1+1+2+2+3+3+4&target=6"


def test_tiles_are_picked_from_the_deck_and_the_round_is_solved(visit):
    page = visit("/")
    page.get_by_role("navigation").get_by_text("Numbers").click()
    deck, picks = page.get_by_role("group", name="The deck"), page.locator("#picks li")
    expect(deck.get_by_role("button")).to_have_count(24)
    for tile in (25, 50, 75, 100, 3, 3):
        deck.get_by_role("button", name=str(tile), exact=True, disabled=False).first.click()
    button(page, "Undo").click()
    expect(button(page, "Solve")).to_have_accessible_description(re.compile("Pick 1 more tile"))
    expect(button(deck, "25")).to_be_disabled()
    for place, digit in (("Tens", "5"), ("Units", "2")):
        button(page.get_by_role("group", name=place), digit).click()
    button(deck, "6").first.click()
    expect(picks).to_have_text(["25", "50", "75", "100", "3", "6"])
    expect(button(page, "Solve")).to_be_disabled()
    expect(page.locator("#why")).to_have_text("Set a target from 100 to 999.")
    button(page.get_by_role("group", name="Hundreds"), "9").click()
    expect(page.get_by_label("Target", exact=True)).to_have_value("952")
    button(page, "Solve").click()
    expect(page.locator("#solutions")).to_contain_text("952 has 2 solutions.")
    expect(page.locator("#solutions .steps li:visible")).to_have_count(5)
    assert page.url.endswith(ROUND)


def test_a_half_picked_round_outlasts_a_reload_clear_and_a_deal(visit):
    page = visit("/numbers")
    for tile in ("75", "100"):
        button(page, tile).click()
    target = page.get_by_label("Target", exact=True)
    target.fill("99")

    def expect_the_round():
        expect(page.locator("#picks li")).to_have_text(["75", "100", "", "", "", ""])
        expect(target).to_have_value("99")
        expect(button(page, "25")).to_be_enabled()

    page.reload()
    expect_the_round()
    for name in ("Clear", "Deal"):
        button(page, name).click()
        expect(target).not_to_have_value("99")
        page.go_back()
        expect_the_round()
    page.route("**/deal", lambda route: None)
    button(page, "Deal").click()
    with page.expect_event("requestfailed"):  # A slow deal must not replace newer work.
        button(page, "25").click()


def test_errors_and_reasons_name_the_pages_fields(visit):
    page = visit("/numbers?tiles=3+3+8+8&target=0")
    refusal = "Target: 0 is out of range (the Zero rule allows 0)."
    for name in ("Solve", "Try every calculation", "Play this one"):
        button(page, name).click()
        expect(page.get_by_role("alert").filter(has_text=refusal)).to_be_in_viewport()
        expect(page.locator("#calculations:visible, #attempt:visible")).to_have_count(0)
        page.get_by_label("Up to seven tiles").fill("3 3 8 8")
    page.get_by_label("Zero:").check()
    expect(button(page, "Try every calculation")).to_be_disabled()
    expect(page.locator("#why")).to_contain_text("no rule but Use all")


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
    page = visit(LONG_SEARCH)
    button(page, "Try every calculation").dblclick()
    expect(page.locator("#further li")).to_have_count(10)
    expect(page.locator("#totals")).to_be_empty()
    button(page, "Stop").click()
    expect(page.locator("#totals")).to_contain_text("Stopped after")
    expect(page.locator("#first li")).to_have_count(10)


def test_a_search_that_shows_nothing_says_why(visit):
    page = visit("/numbers?tiles=1+2&target=13", **PHONE)
    totals = page.locator("#totals")
    button(page, "Try every calculation").click()
    expect(totals).to_contain_text("None is less than 10 away")
    expect(totals).to_be_in_viewport()
    step = {"size": 9, "candidates": 5, "legal": 1, "solutions": 0}
    lines = [step | {"closer": [], "first": [], "further": []}, {"error": "…", "timed_out": True}]
    body = "".join(json.dumps(line) + "\n" for line in lines)
    page.route("**/brute", lambda route: route.fulfill(body=body))
    button(page, "Try every calculation").click()
    expect(totals).to_contain_text("time limit after 5 calculations")


def test_a_search_fails_when_its_worker_or_the_server_dies(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(LONG_SEARCH, server=server)
        parent = psutil.Process(server.process.pid)

        def kill_busy_workers():
            for worker in (each for child in parent.children() for each in child.children()):
                with contextlib.suppress(psutil.NoSuchProcess):
                    if worker.status() == psutil.STATUS_RUNNING:
                        worker.kill()
            return page.locator("#totals").inner_text()

        button(page, "Try every calculation").click()
        expect(page.locator("#first li")).to_have_count(10)
        wait_until(kill_busy_workers)
        expect(page.locator("#totals.bad")).to_have_text(re.compile("Failed after.*process died"))
        button(page, "Try every calculation").click()
        expect(page.locator("#first li")).to_have_count(10)
        parent.kill()
        expect(page.locator("#totals.bad")).to_have_text(re.compile("Failed after.*doesn't answer"))
        button(page, "Solve").click()
        expect(page.locator("#problem")).to_contain_text("doesn't answer")


def test_an_answer_gets_its_verdict_score_and_colour(visit):
    page = visit(ROUND)
    for answer, words, score in [
        ("(100 + 3) × (75 × 6 ÷ 50) + 25", "Right: it makes 952", 10),
        ("6+3=9, 9*100=900, 900+50=950", "It makes 950, 2 away", 7),
        ("100 / 3 + 6", "Wrong: 100 ÷ 3 is not a whole number", 0),
        ("((100+6)*3*75-50)/25 = 925", "Wrong: it makes 952, but says that it makes 925", 0),
        ("(6+3)*100+50 = 952", "Wrong: it makes 950, but says that it makes 952", 0),
        ("-3 + 100", "Wrong: a unary minus is allowed only with the Negatives rule", 0),
    ]:
        button(page, "Play this one").click()
        page.keyboard.type(f"{answer}\n")
        verdict = page.locator("#verdict .good" if score else "#verdict .bad")
        expect(verdict).to_have_text(f"{words}. You score {score} points.")


def test_a_target_that_is_a_fraction_is_scored(visit):
    page = visit("/numbers?tiles=1+2&target=1/2&rule=fractions&answer=1/2")
    expect(page.locator("#verdict")).to_contain_text("Right: it makes 1/2. You score 10 points.")


def test_a_timed_round_outlasts_a_tap_a_reload_and_a_lost_network(visit):
    page = visit(ROUND, **PHONE)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    answer, timer = page.locator("#answer"), page.get_by_role("timer")
    button(page, "Play this one").click()
    page.keyboard.type("(6+3)*100")
    button(page.get_by_role("group", name="Units"), "7").tap(force=True)
    expect(button(page, "Solve")).to_be_disabled()
    expect(page.locator("#why")).to_contain_text("The clock is running")
    page.clock.fast_forward(10_000)
    page.reload()
    expect(timer).to_have_text("20 s")
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.locator("#play-problem")).to_contain_text("isn't scored")
    page.keyboard.type("+50")
    page.clock.fast_forward(5_000)
    expect(timer).to_have_text("15 s")
    with page.expect_event("requestfailed"):
        page.clock.fast_forward(15_000)
    expect(page.locator("#play-problem")).to_be_in_viewport()
    page.keyboard.type("+25")
    expect(answer).to_have_value("(6+3)*100+50")
    page.context.set_offline(False)
    button(page, "Answer").click()
    expect(page.locator("#verdict")).to_contain_text("2 away. You score 7 points.")
    button(page, "Clear").click()
    page.go_back()
    expect(page.locator("#verdict .good")).to_have_text(re.compile("^It makes 950"))


def test_the_round_fits_a_phone_with_large_text(visit):
    page = visit(ROUND, **PHONE)
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert page.locator("#entry").evaluate("entry => entry.scrollWidth <= entry.clientWidth")
    button(page, "Play this one").click()
    expect(page.locator("#answer")).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict .note")).to_be_in_viewport(ratio=0.9)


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
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.keyboard.type("1 + 2\n")  # Too late.
    expect(page.locator("#answer")).to_be_focused()
    expect(page.locator("#answer")).to_be_empty()
    assert not [url for url in requests if "/api/numbers/" in url]
