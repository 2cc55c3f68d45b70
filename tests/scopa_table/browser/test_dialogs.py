"""Dialogs follow a phone's habits."""

import pytest
from playwright.sync_api import expect

from tests.scopa_table.browser.pages import IN_A_BROWSER, MISTAKE, button, dialog, phone, wear

pytestmark = IN_A_BROWSER

SMALLEST = phone(320, 568)
BY_POINTS = {
    "deal": 3,
    "play": 7,
    "hand": ["4C", "5C", "10S"],
    "table": ["7D", "3C"],
    "played": {"card": "4C", "taken": [], "chance": 0.97, "margin": -0.25},
    "better": {"card": "10S", "taken": ["7D", "3C"], "chance": 0.99, "margin": 2},
}


@pytest.fixture
def veteran(browse, server, visit, monkeypatch):
    """The page of someone with many finished matches, each with a long review."""

    async def review(*_):
        return {"choices": 50, "moves": [BY_POINTS] * 5, "mistake": MISTAKE}

    monkeypatch.setattr("scopa_table.web.answers.find_better_moves", review)
    visitor = visit(server)
    for _ in range(8):
        visitor.ask("solo", game="scopa", bot="easy")
        server.play_out(visitor)
    visitor.ask("leave")
    return wear(browse(**SMALLEST), visitor)


def scrolled(page):
    return dialog(page).evaluate("dialog => dialog.scrollTop")


def test_back_closes_one_dialog_at_a_time_and_the_list_keeps_its_place(veteran, server):
    page = veteran
    button(page, "Your matches").tap()
    button(page, "Review").last.scroll_into_view_if_needed()
    place = scrolled(page)
    for close in page.go_back, button(page, "Close").tap:
        button(page, "Review").last.tap()
        expect(dialog(page)).to_contain_text("5 of your 50 choices")
        assert scrolled(page) == 0
        close()
        expect(button(page, "Review").last).to_be_focused()
        assert scrolled(page) == place > 0
        page.wait_for_function("() => history.state.dialogs === 1")
    page.go_back()
    expect(dialog(page)).to_be_hidden()
    assert page.url == server.url


def test_a_dialog_that_is_closed_otherwise_leaves_nothing_for_back_to_undo(browse, server, visit):
    token = visit(server).ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    page = browse(f"{server.url}#invite={token}", **SMALLEST)
    button(page, "Close").tap()
    for close in button(page, "Close").tap, lambda: page.keyboard.press("Escape"), page.reload:
        page.wait_for_function("() => !history.state")
        button(page, "Rules").tap()
        close()
        expect(dialog(page)).to_be_hidden()
    page.wait_for_function("() => !history.state")
    assert page.url == server.url
    page.go_back()
    assert page.url == "about:blank"


def test_the_way_out_of_a_long_dialog_stays_in_sight(veteran):
    page = veteran
    for opener in "Rules", "Your matches", "Review":
        button(page, opener).first.tap()
        if opener == "Rules":
            expect(page.get_by_role("radio", name="Fast")).to_be_in_viewport(ratio=1)
        page.wait_for_selector("dialog li")
        dialog(page).evaluate("dialog => dialog.scrollTo(0, dialog.scrollHeight)")
        assert scrolled(page) > 100
        expect(button(page, "Close")).to_be_in_viewport(ratio=1)
        if opener == "Rules":
            button(page, "Close").tap()


def test_the_review_says_what_a_mistake_is_and_when_it_counted_points(veteran):
    page = veteran
    button(page, "Your matches").tap()
    button(page, "Review").first.tap()
    for words in (
        "by 5 percentage points or more",
        "85% sure to win",
        "cost 0.5 points or more",
        "all but decided: 97% for you",
        "Expected lead in the deal: +2.0",
    ):
        expect(dialog(page)).to_contain_text(words)
