"""The move made is the move meant."""

from itertools import permutations, product

import pytest
from playwright.sync_api import expect

from scopa_env import Move
from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    against_a_friend,
    button,
    cards,
    double_tap,
    hold,
    line,
    pause,
    phone,
    room_of,
    tap,
    wear,
)
from tests.scopa_table.visitors import seat_friends

pytestmark = IN_A_BROWSER

SMALLEST = phone(320, 568)
# Seat 0's 9B takes either four with either five, and its 3S and 2C take nothing.
FOUR_WAYS = "9B 3S 2C 8D 8C 8S 4D 4C 5D 5S"
# The same table. Its 10C takes both fives, and its 8B both fours.
THREE_TAKERS = "9B 10C 8B 8D 8C 8S 4D 4C 5D 5S"


@pytest.fixture
def seated(browse, server, opened):
    page = browse(**SMALLEST)
    return page, against_a_friend(page, server, opened, FOUR_WAYS)


@pytest.fixture
def alone(browse, server, visit, monkeypatch):
    """Against a bot, with a master whose hint is always to take 4C and 5S."""
    monkeypatch.setattr(server.hall.bots.adviser, "_exchange", lambda *_: Move("9B", ["4C", "5S"]))
    server.stack(FOUR_WAYS)
    [visitor] = seat_friends([visit(server)], "scopa")
    page = wear(browse(**SMALLEST), visitor)
    page.wait_for_selector(".hand.active")
    return page, visitor


def marked(page):
    return set(cards(page, ".table .marked"))


def first_move(visitor):
    play = visitor.wait_past(0)["plays"][0]
    return play["card"], set(play["taken"])


def test_taps_add_up_in_every_order(seated):
    page, friend = seated
    for way in product(["4D", "4C"], ["5D", "5S"]):
        for order in permutations(["9B", *way]):
            tap(page, *order)
            assert marked(page) == set(way), order
            page.keyboard.press("Escape")
    tap(page, "3S", "4C", "5S", "9B")
    assert marked(page) == {"4C", "5S"}
    tap(page, "4D", "4C")
    assert marked(page) == set(cards(page, ".tapped")) == {"4C", "5S"}
    tap(page, "5S")
    assert cards(page, ".tapped") == ["4C"]
    tap(page, "4D", "5S")
    button(page, "Take").tap()
    assert first_move(friend) == ("9B", {"4D", "5S"})


def test_a_card_that_is_picked_on_the_way_loses_no_tap(browse, server, opened):
    page = browse(**SMALLEST)
    against_a_friend(page, server, opened, THREE_TAKERS)
    for way in ["4C", "5S"], ["4D", "5D"]:
        for order in permutations(["10C", *way]):
            tap(page, *order, "9B")
            assert marked(page) == set(cards(page, ".tapped")) == set(way), order
            page.keyboard.press("Escape")
    tap(page, "4C", "5S", "10C")
    assert (marked(page), cards(page, ".tapped")) == ({"5D", "5S"}, ["5S"])
    tap(page, "8B", "9B")
    assert marked(page) == {"4C", "5S"}


@pytest.mark.parametrize("clicked", [".way >> nth=3", ".table [data-card='5S']"])
def test_enter_plays_after_a_click_on_a_way_or_a_table_card(browse, server, opened, clicked):
    page = browse()
    friend = against_a_friend(page, server, opened, FOUR_WAYS)
    button(page, "knight of clubs").click()
    starred = marked(page)
    page.locator(clicked).click()
    meant = marked(page)
    page.keyboard.press("Enter")
    assert first_move(friend) == ("9B", meant)
    assert meant != starred


def test_a_tap_outside_a_dialog_only_closes_it(seated):
    page, friend = seated
    tap(page, "3S")
    box = page.locator(".picked").bounding_box()
    button(page, "New game").tap()
    page.touchscreen.tap(box["x"] + 20, box["y"] + box["height"] - 10)
    expect(page.get_by_role("dialog")).to_be_hidden()
    pause(page)
    assert cards(page, ".hand.active .picked") == ["3S"]
    assert friend.catch_up()["turn"] == 0


def test_a_late_hint_leaves_the_pick_alone(alone):
    page, visitor = alone
    line(page, "delayed")
    button(page, "Hint").tap()
    tap(page, "3S")
    line(page, "through")
    expect(page.locator("[data-card='9B'] .tip")).to_have_text("Hint")
    expect(page.get_by_role("alert")).to_contain_text("Hint: the knight of clubs takes the four")
    notice, score = (page.locator(part).bounding_box() for part in (".alerts p", ".score"))
    assert notice["y"] >= score["y"] + score["height"]
    assert cards(page, ".picked") == ["3S"]
    tap(page, "9B")
    assert marked(page) == {"4C", "5S"}
    expect(page.locator(".way:has(.tip)")).to_have_attribute("aria-pressed", "true")
    assert visitor.catch_up()["turn"] == 0


def test_a_hint_is_put_into_words_and_one_tap_does_not_play_it(alone):
    page, visitor = alone
    button(page, "Hint").tap()
    words = page.get_by_role("status")
    expect(words).to_have_text(
        "Hint: the knight of clubs takes the four of cups and the five of swords."
    )
    assert words.evaluate("p => p.clientWidth > 200 && p.scrollHeight <= p.clientHeight")
    tap(page, "9B")
    assert cards(page, ".hand.active .picked") == ["9B"]
    tap(page, "9B")
    assert first_move(visitor) == ("9B", {"4C", "5S"})


def test_a_double_tap_plays_a_card_only_if_it_has_one_way(seated):
    page, friend = seated
    double_tap(page, button(page, "knight of clubs"))
    assert cards(page, ".hand.active .picked") == ["9B"]
    double_tap(page, button(page, "five of swords"))
    assert cards(page, ".tapped") == ["5S"]
    double_tap(page, button(page, "three of swords"))
    assert first_move(friend) == ("3S", set())


def presses(page):
    """The controls that get a click from now on."""
    page.evaluate(
        """() => {
          window.pressed = [];
          document.addEventListener("click", (event) => pressed.push(event.target.innerText), true);
        }"""
    )
    return lambda: page.evaluate("pressed")


def test_the_second_tap_of_a_double_does_not_land_on_the_next_screen(alone, server):
    page, visitor = alone
    while visitor.wait_for_turn()["stage"] == "playing":
        visitor.play()
    page.wait_for_selector(".scoresheet")
    pressed = presses(page)
    double_tap(page, button(page, "Next deal"), lambda: page.wait_for_selector(".felt"))
    double_tap(page, button(page, "Menu"), lambda: page.wait_for_selector(".home"))
    double_tap(page, button(page, "Give up"), lambda: page.wait_for_selector("dialog[open]"))
    assert pressed() == ["Next deal", "Menu", "Give up"]


@pytest.mark.parametrize("name", ["Play", "Play again"])
def test_a_button_deals_one_match_however_slow_the_line(browse, server, visit, name):
    visitor = visit(server)
    if name == "Play again":
        visitor.ask("solo", game="scopa", bot="easy")
        visitor.finish_match()
    page = wear(browse(**SMALLEST), visitor)
    expect(button(page, name)).to_be_visible()
    line(page, "delayed")
    for _ in range(2):
        button(page, name).tap()
        pause(page)
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_have_text("Waiting for the server…")
    line(page, "through")
    expect(page.get_by_role("alert")).to_be_empty()
    first = visitor.wait(lambda table: table and table["stage"] == "playing")["id"]
    assert visitor.catch_up()["id"] == room_of(server).table.id == first


def test_a_card_played_on_a_dead_line_says_so_and_arrives_over_the_next(seated):
    page, friend = seated
    line(page, "lost")
    tap(page, "3S", "3S")
    expect(page.get_by_text("Waiting for the server…")).to_be_visible()
    hold(page, "body")
    page.evaluate("skip(5000)")
    expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
    hold(page, None)
    assert first_move(friend) == ("3S", set())
