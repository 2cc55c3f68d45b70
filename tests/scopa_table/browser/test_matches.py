"""Matches from the menu to their end."""

import re

import pytest
from playwright.sync_api import expect

from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    MARKUP,
    PHONE,
    against_a_friend,
    button,
    cards,
    finish_match_by_keys,
    give_name,
    hold,
    invite,
    play_by_keys,
    saved_record,
)
from tests.scopa_table.servers import TWO_WAYS

pytestmark = IN_A_BROWSER


@pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
def test_a_whole_match_of_scopa_by_keyboard_with_its_review_and_record(browse, downloads):
    page = browse()
    page.get_by_role("radio", name="Medium").focus()
    for key in ("ArrowLeft", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Bot · Easy")).to_be_visible()
    own, other = finish_match_by_keys(page)
    score = 10 * own + 10 * max(11 - other, 0) + 100 * (own > other)
    expect(page.locator(".match-score strong")).to_have_text(str(score))
    expect(page.locator(".verdict")).to_have_text("You win!" if own > other else "You lose")

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    summary = page.get_by_text("would have done clearly better")
    found = re.search(r"in (\w+) of your \d+ choices", summary.inner_text())[1]
    expect(page.locator(".review li")).to_have_count(0 if found == "none" else int(found))
    page.keyboard.press("Escape")
    expect(button(page, "Review")).to_be_focused()
    page.keyboard.press("Tab")
    record = saved_record(downloads, lambda: page.keyboard.press("Enter"))
    seat = record.players.index("human:")
    assert (record.deals[-1].score[seat], record.deals[-1].score[1 - seat]) == (own, other)

    page.keyboard.press("n")
    expect(page.get_by_text("Deal 1")).to_be_visible()


def test_a_capture_with_several_ways_on_a_phone(browse, server, opened):
    page = browse(**PHONE)
    friend = against_a_friend(page, server, opened, TWO_WAYS)
    button(page, "five of swords").tap()
    assert cards(page, ".marked") == ["1D", "4B"]
    expect(page.locator(".way")).to_have_count(0)

    button(page, "seven of cups").tap()
    starred, plain = page.locator(".way").all()
    expect(starred).to_have_accessible_name("the ace of coins and the six of cups, worth the most")
    assert (starred.inner_text(), plain.inner_text()) == ("★", "")
    assert cards(page, ".marked") == ["1D", "6C"]
    plain.tap()
    assert cards(page, ".marked") == ["3S", "4B"]
    page.keyboard.press("ArrowDown")
    assert cards(page, ".marked") == ["1D", "6C"]
    button(page, "four of clubs").tap()
    expect(plain).to_have_attribute("aria-pressed", "true")
    for part in page.locator(".playable, .way, .button").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert friend.catch_up()["turn"] == 0

    button(page, "Take").tap()
    assert friend.wait_past(0)["table"] == ["1D", "6C"]


def test_an_opponents_capture_is_shown_and_a_scopa_celebrated(browse, server, opened):
    page = browse(reduced_motion="no-preference")
    friend = against_a_friend(page, server, opened, "10C 5S 10D 7B 2C 8D 1D 6C 10S 10B", MARKUP)
    button(page, "king of cups").click()
    button(page, "Take").click()
    friend.wait_past(0)
    friend.ask("play", turn=1, card="8D", taken=[])
    page.wait_for_selector(".hand.active")
    hold(page, "[data-card='7B'].played")
    button(page, "king of coins").dblclick()
    friend.wait_past(2)
    friend.ask("play", turn=3, card="7B", taken=["1D", "6C"])
    expect(page.get_by_role("status")).to_have_text(
        f"{MARKUP} takes the ace of coins and the six of cups with the seven of clubs."
    )
    assert cards(page, ".table .marked") == ["1D", "6C"]
    expect(page.locator(".cheer")).to_have_count(0)

    page = browse()
    against_a_friend(page, server, opened, "10C 5S 4D 7B 2C 8D 7D 1C 1S 1B")
    hold(page, ".cheer")
    button(page, "king of cups").dblclick()
    expect(page.locator(".cheer")).to_have_text("Scopa!")
    expect(page.locator(".tally.own")).to_contain_text("1 scopa")


def test_the_daily_leaderboard_shows_a_nickname_as_text(browse, server, visit):
    rival = visit(server)
    rival.ask("daily", name=MARKUP)
    rivals_score = rival.finish_match(pick=-1)["match_score"]
    page = browse(**PHONE)
    button(page, "Play today’s match").tap()
    give_name(page, "Ada")
    page.wait_for_selector(".hand.active")
    expect(button(page, "Hint")).to_have_count(0)
    finish_match_by_keys(page)
    score = page.locator(".match-score strong").inner_text()
    button(page, "Leaderboard").tap()
    expect(page.locator(".board .you td")).to_have_text(
        [re.compile("[12]"), "Ada", re.compile("–"), score]
    )
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text(str(rivals_score))
    expect(page.locator(".board img, .board b")).to_have_count(0)


def test_four_browsers_play_a_deal_of_scopone_with_a_reload(browse):
    host = browse()
    host.get_by_role("radio", name="Scopone scientifico").check()
    link, pages = invite(host), [host] * 4
    for name, seat in (("Dario", 3), ("Carla", 2), ("Bruno", 1)):
        page = pages[seat] = browse(link, **PHONE)
        give_name(page, name)
        if seat != 1:
            page.locator(f"[data-seat='{seat}']").tap()
        expect(host.locator(f"[data-seat='{seat}']")).to_contain_text(name)
    button(host, "Start").click()
    expect(host.locator(".north .plate b")).to_have_text("Carla")

    for turn in range(40):
        page = pages[turn % 4]
        page.wait_for_selector(f".felt[data-turn='{turn}'] .hand.active")
        if turn == 13:
            before = cards(page, ".hand .playable"), set(cards(page, ".table .playable"))
            page.reload()
            page.wait_for_selector(".hand.active")
            assert (cards(page, ".hand .playable"), set(cards(page, ".table .playable"))) == before
            assert len(before[0]) == 7
        assert play_by_keys(page)

    for page in pages:
        page.wait_for_selector(".scoresheet")
    scores = [page.locator("[data-line=match] td").all_inner_texts() for page in pages]
    assert scores[0] == scores[2] == scores[1][::-1] == scores[3][::-1]
    assert sum(map(int, scores[0])) > 0


def test_play_online_and_coming_back_after_a_dropped_connection(browse, server):
    first, second = browse(), browse()
    sockets = []
    first.route_web_socket("**/socket", lambda own: sockets.append((own, own.connect_to_server())))
    first.reload()
    for page, name in ((first, "Ada"), (second, "Bruno")):
        button(page, "Play online").click()
        give_name(page, name)
        page.wait_for_selector(".lobby, .felt")
    first.wait_for_selector(".hand.active")
    hold(first, ".alerts p")
    for end in sockets[0]:
        end.close()
    expect(first.get_by_role("alert")).to_contain_text("The connection is lost")
    expect(second.get_by_text("Away")).to_be_visible()
    hold(first, None)
    expect(first.get_by_role("alert")).to_be_empty()
    assert play_by_keys(first)
    second.wait_for_selector(".felt[data-turn='1'] .hand.active")


def test_a_hint_picks_a_card_and_n_asks_before_it_ends_a_match(browse, server):
    page = browse()
    button(page, "Play").click()
    page.wait_for_selector(".hand.active")
    page.keyboard.press("h")
    expect(page.get_by_role("status")).to_contain_text("Hint: the")
    expect(page.locator(".hand .picked")).to_be_focused()

    [table] = server.hall.rooms
    page.keyboard.press("n")
    expect(page.get_by_role("dialog")).to_contain_text("Start a new game?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".hand .picked")).to_be_focused()
    assert list(server.hall.rooms) == [table]
    page.keyboard.press("n")
    button(page, "Start a new game").click()
    expect(page.locator(".hand .picked")).to_have_count(0)
    page.wait_for_selector(".hand.active")
    assert table not in server.hall.rooms


def test_the_page_speaks_italian_and_remembers_a_change_of_language(browse, server):
    server.stack(TWO_WAYS)
    page = browse(locale="it-IT")
    button(page, "Gioca la sfida").click()
    page.keyboard.type("Nina Rh\n")
    expect(button(page, "asso di denari")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "it")
    page.keyboard.press("r")
    expect(page.get_by_role("dialog")).to_contain_text("La primiera somma")
    page.keyboard.press("Escape")
    button(page, "English").click()
    page.reload()
    expect(button(page, "ace of coins")).to_be_visible()
