"""What a person does on the page, and control over its clock and its line."""

import pytest
from playwright.sync_api import expect

from scopa_env import read_records
from scopa_table.web.app import COOKIE
from tests.scopa_table.servers import until
from tests.scopa_table.visitors import Visitor

IN_A_BROWSER = [pytest.mark.slow, pytest.mark.browser]
MARKUP = "<img src=x><b>Bo"
MISTAKE = {"chance": 0.05, "decided": 0.85, "points": 0.5}  # for a stand-in's review


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


PHONE = phone(360, 640)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog")


def give_name(page, name):
    page.get_by_label("Your nickname").fill(name)
    page.keyboard.press("Enter")


def cards(page, where):
    return page.locator(where).evaluate_all("all => all.map(card => card.dataset.card)")


def hold(page, selector):
    """While this matches something, the page's short pauses do not end."""
    page.evaluate("selector => { window.hold = selector }", selector)


def play_by_keys(page):
    """Play the first card. Gives False if the deal has ended instead."""
    found = page.wait_for_selector(".hand.active, .scoresheet", state="attached")
    if "scoresheet" in found.get_attribute("class"):
        return False
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    return True


def finish_match_by_keys(page):
    while True:
        while play_by_keys(page):
            pass
        if page.locator(".verdict").count():
            return [int(text) for text in page.locator("[data-line=match] td").all_inner_texts()]
        expect(page.locator(".primiera img, .primiera .gap")).to_have_count(8)
        page.keyboard.press("Enter")
        page.wait_for_selector(".felt")


def line(page, state):
    """What the page sends gets "through", is "delayed" until then, or is "lost" on this socket."""
    page.evaluate("state => window.line(state)", state)


def double_tap(page, control, meanwhile=lambda: None):
    """Twice on one spot. The page's time stands still, so it is a double tap on any machine."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    hold(page, "body")
    page.touchscreen.tap(x, y)
    meanwhile()
    page.touchscreen.tap(x + 3, y - 2)
    hold(page, None)
    pause(page)


def pause(page):
    """Until the page's short pauses have ended."""
    page.evaluate("() => new Promise((go) => setTimeout(go, 4000))")


def tap(page, *cards):
    for card in cards:
        pause(page)
        page.locator(f".playable[data-card='{card}']").tap(position={"x": 10, "y": 20})


def saved_record(downloads, press):
    """The folder is watched, because Firefox does not tell its driver of a download."""
    before = set(downloads.iterdir())

    def complete():
        new = [path for path in set(downloads.iterdir()) - before if path.suffix in ("", ".jsonl")]
        return [path for path in new if path.stat().st_size]

    press()
    until(complete)
    [record] = read_records(*complete())
    return record


def room_of(server):
    [room] = server.hall.rooms.values()
    return room


def invite(page, name="Ada"):
    """Gives the link."""
    button(page, "Invite friends").click()
    give_name(page, name)
    return page.get_by_label("Send this link").input_value()


def against_a_friend(page, server, opened, deck, name="Bruno"):
    """The page leads, and the friend has no page."""
    friend = opened(Visitor(server.url))
    friend.ask("join", invite=invite(page).partition("=")[2], name=name)
    server.stack(deck)
    button(page, "Start").click()
    page.wait_for_selector(".hand.active")
    friend.catch_up()
    return friend


def wear(page, visitor):
    """Show the page of a visitor's browser."""
    page.wait_for_selector(".home")
    page.context.add_cookies([{"name": COOKIE, "value": visitor.token, "url": page.url}])
    page.reload()
    return page
