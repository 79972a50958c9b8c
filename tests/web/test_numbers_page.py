"""The numbers page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.serving import MARKUP
from tests.web.pages import ROUND, button

pytestmark = pytest.mark.slow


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
