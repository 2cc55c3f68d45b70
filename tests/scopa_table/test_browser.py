"""The page in real Chromium, against a real server."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scopa_env import read_records
from tests.scopa_table.servers import PATIENCE, TWO_WAYS
from tests.scopa_table.visitors import Visitor

pytestmark = [pytest.mark.slow, pytest.mark.browser]

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# The page's pauses shrink to nothing, and while `hold` names something on it, they do not end.
CLOCK = """
const wait = setTimeout;
window.setTimeout = (then, ms) => {
  const go = () => (window.hold && document.querySelector(window.hold) ? wait(go, 20) : then());
  return wait(go, ms < 5000 ? ms / 100 : 1e6);
};
"""
MARKUP = "<img src=x><b>Bo"


@pytest.fixture(scope="module")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH. Install it, as with: apt-get install chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def browse(chromium, server, opened):
    """Opens a page in a browser of its own. An error or a request to elsewhere fails the test."""
    faults = []

    def browse(url=server.url, **options):
        options = {"locale": "en-GB", "reduced_motion": "reduce"} | options
        page = opened(chromium.new_context(**options)).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(CLOCK)
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "WebSocket" in m.text or faults.append(m.text))
        page.on("request", lambda r: server.url in r.url or faults.append(r.url))
        page.goto(url)
        return page

    yield browse
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def give_name(page, name):
    page.get_by_label("Your nickname").fill(name)
    page.keyboard.press("Enter")


def cards(page, where):
    return page.locator(where).evaluate_all("all => all.map(card => card.dataset.card)")


def hold(page, selector):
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


def against_a_friend(page, server, opened, deck, name="Bruno"):
    """The page leads, and the friend has no page."""
    button(page, "Invite friends").click()
    give_name(page, "Ada")
    invite = page.get_by_label("Send this link").input_value().partition("=")[2]
    friend = opened(Visitor(server.url))
    friend.ask("join", invite=invite, name=name)
    server.stack(deck)
    button(page, "Start").click()
    page.wait_for_selector(".hand.active")
    friend.catch_up()
    return friend


def test_a_whole_match_of_scopa_by_keyboard_with_its_review_and_record(browse):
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
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    [record] = read_records(download.value.path())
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
    button(page, "king of cups").dblclick()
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
    button(host, "Invite friends").click()
    give_name(host, "Ada")
    link, pages = host.get_by_label("Send this link").input_value(), [host] * 4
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
    button(page, "Leave the match").click()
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
