"""Everything fits a phone, upright and on its side, in both languages."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from scopa_env import Position, Rules, parse_cards
from scopa_table.play.limits import Limits
from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    button,
    cards,
    pause,
    phone,
    room_of,
    tap,
    wear,
)
from tests.scopa_table.visitors import play_deal, seat_friends

pytestmark = IN_A_BROWSER

SIZES = [(320, 568), (568, 320), (667, 375), (390, 844)]
EIGHT_WAYS = "3D 2C 4C 7C 8C 3S 1B 9B"
# The most that a king has to choose from: four of one value, and one of each other.
LARGEST = "1D 1C 1S 1B 2C 3S 4C 5B 6S 7C 8C 9B"
# Names what is cut off, covered or too small, of all that matches a selector.
FAULTS = """([selector, least]) => [...document.querySelectorAll(selector)].flatMap((part) => {
  const { left, right, top, bottom, width, height } = part.getBoundingClientRect();
  const [x, y] = [left + width / 2, top + height / 2];
  const edges = [[left + 3, y], [right - 3, y], [x, top + 3], [x, bottom - 3]];
  const faults = {
    outside: left < 0 || top < 0 || right > innerWidth + 0.5 || bottom > innerHeight + 0.5,
    covered: !edges.every(([x, y]) => part.contains(document.elementFromPoint(x, y))),
    clipped: part.matches("p, .button, .plate small") &&
      (part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1),
    small: Math.min(width, height) < least,
  };
  const name = part.ariaLabel ?? part.innerText;
  return Object.keys(faults).filter((key) => faults[key]).map((key) => `${name}: ${key}`);
})"""
# The least distance between the primiera's badge and one of its values.
ROOM_AROUND_A_BADGE = """() => {
  const cell = document.querySelector("[data-line=primiera] td > div");
  const badge = cell.appendChild(Object.assign(document.createElement("b"), { innerText: "+1" }));
  badge.className = "points";
  const values = [...cell.querySelectorAll("small")].map((value) => value.getBoundingClientRect());
  const room = badge.getBoundingClientRect().top - Math.max(...values.map(({ bottom }) => bottom));
  badge.remove();
  return room;
}"""


def faults(page, selector, least=0):
    return page.evaluate(FAULTS, [selector, least])


def every_screen(page):
    """Turns the page into each phone and language."""
    for other_language in ("Italiano", "English"):
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("() => new Promise(requestAnimationFrame)")
            yield f"{width}x{height} before {other_language}"
        button(page, other_language).tap()
        pause(page)


def lay_out(server, game, table):
    """Seat 0 is to move, and holds 10C."""
    room, rules = room_of(server), Rules(game)
    rest = [card for card in parse_cards(range(40)) if str(card) not in [*table.split(), "10C"]]
    size = 3 if game == "scopa" else 7
    hands = [["10C", *rest[: size - 1]]]
    hands += [rest[n * size - 1 : (n + 1) * size - 1] for n in range(1, rules.seats)]
    rest = rest[rules.seats * size - 1 :]
    pack, pile = (rest[:18], rest[18:]) if game == "scopa" else (None, rest)
    position = Position.from_cards(
        rules, hands=hands, table=table, piles=[pile, []], pack=pack, last_taker=0 if pile else None
    )
    room.table = replace(room.table, match=replace(room.table.match, position=position))


@pytest.mark.parametrize(("game", "table"), [("scopa", EIGHT_WAYS), ("scopone_classico", LARGEST)])
def test_every_card_and_way_can_be_tapped(browse, server, visit, game, table):
    [visitor] = seat_friends([visit(server)], game)
    lay_out(server, game, table)
    page = wear(browse(**phone(*SIZES[0])), visitor)
    tap(page, "10C")
    ways = visitor.catch_up()["ways"]["10C"]
    assert len(ways) >= 8
    for screen in every_screen(page):
        assert faults(page, ".table .playable, .button", least=33) == [], screen
        assert faults(page, ".prompt p, .plate, .tally strong, .hand .playable:last-child") == [], (
            screen
        )
        seen = []
        for _ in range(8):
            page.keyboard.press("ArrowDown")
            assert faults(page, ".way[aria-pressed=true]", least=40) == [], screen
            seen.append(frozenset(cards(page, ".marked")))
        assert len(set(seen)) == 8


def test_the_arrows_reach_every_way(browse, server, visit):
    [visitor] = seat_friends([visit(server)], "scopa")
    lay_out(server, "scopa", EIGHT_WAYS)
    page = wear(browse(**phone(*SIZES[0])), visitor)
    tap(page, "10C")
    for way in reversed(visitor.catch_up()["ways"]["10C"]):
        button(page, "Previous way").tap()
        assert set(cards(page, ".marked")) == set(way)
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(button(page, "Next way")).to_be_hidden()


@pytest.mark.parametrize("ending", ["deal", "practice", "rematch"])
def test_the_score_sheet_shows_its_totals_and_the_way_on(browse, server, visit, ending):
    visitor, friend = visit(server), visit(server)
    if ending == "practice":
        for _ in range(2):
            visitor.ask("daily", name="Ada")
            visitor.finish_match()
    elif ending == "deal":
        play_deal(seat_friends([visitor, friend], "scopa"))
        friend.ask("next")
    else:
        *_, gone, leaver = seat_friends([visitor, friend, visit(server), visit(server)], "scopone")
        server.play_out(visitor)
        friend.ask("again")
        leaver.ask("leave")
        server.cut_off(gone)
    page = wear(browse(**phone(*SIZES[0])), visitor)
    page.wait_for_selector(".scoresheet")
    for screen in every_screen(page):
        parts = ".scoresheet :is(h2, p, th, tfoot td), .button"
        assert faults(page, parts) == [], screen
        assert page.evaluate(ROOM_AROUND_A_BADGE) >= 1, screen


@pytest.mark.parametrize("seat", [0, 1])
def test_the_countdown_and_the_notes_on_the_seats_fit(browse, server, visit, seat):
    *friends, leaver = seat_friends([visit(server) for _ in range(3)], "scopone_classico")
    lay_out(server, "scopone_classico", LARGEST)
    leaver.ask("leave")
    page = wear(browse(**phone(*SIZES[0])), friends[seat])
    if seat == 0:
        tap(page, "10C")
    server.pass_time(Limits().turn - 20)
    page.wait_for_selector(".countdown")
    for screen in every_screen(page):
        assert faults(page, ".countdown, .prompt p, .plate small") == [], screen


def test_the_lobby_shows_its_seats_its_link_and_the_start(browse, server, visit):
    host, gone = visit(server), visit(server)
    invite = host.ask("private", game="scopone", bot="easy", name="Ada")["invite"]
    gone.ask("join", invite=invite, name="Massimiliano Rossini")
    server.cut_off(gone)
    page = wear(browse(**phone(*SIZES[0])), host)
    page.wait_for_selector(".lobby")
    for screen in every_screen(page):
        assert faults(page, ".chair, input, .button", least=40) == [], screen
