"""What the tests in a real browser share."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)

ROUND = "/numbers?tiles=25+50+75+100+3+6&target=952"
SMALL_TILES = "/tiles?across=12+24+356&down=35"
PHONE = {"viewport": {"width": 340, "height": 740}, "has_touch": True}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
