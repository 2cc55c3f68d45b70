"""The page tells who is there, and people end up together."""

import re

from playwright.sync_api import expect

from scopa_table.play.limits import Limits
from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    PHONE,
    against_a_friend,
    button,
    dialog,
    give_name,
    hold,
    play_by_keys,
    room_of,
    wear,
)
from tests.scopa_table.servers import HOUR, TWO_WAYS, until
from tests.scopa_table.visitors import meet_online, play_deal, play_match, seat_friends

pytestmark = IN_A_BROWSER


def test_whoever_leaves_has_a_way_back_and_is_told_who_is_there(browse, server, opened):
    page = browse(**PHONE)
    friend = against_a_friend(page, server, opened, TWO_WAYS)
    button(page, "Link").tap()
    assert page.get_by_label("Send this link").input_value().endswith(friend.table["invite"])
    button(page, "Close").tap()
    button(page, "Menu").tap()
    expect(dialog(page)).to_contain_text("A bot will play on")
    button(page, "Leave the match").tap()
    expect(page.get_by_role("listitem")).to_contain_text("Bruno is at the table.")
    server.cut_off(friend)
    expect(page.get_by_role("listitem")).to_contain_text("Nobody is at the table")
    button(page, "Back to the table").tap()
    page.wait_for_selector(".felt")


def test_the_page_says_that_an_opponent_has_left_and_that_a_bot_plays(browse, server, opened):
    page = browse(**PHONE)
    against_a_friend(page, server, opened, TWO_WAYS).ask("leave")
    expect(page.get_by_role("alert")).to_have_text("Bruno has left. A bot plays in that seat.")
    expect(page.locator(".north .plate small")).to_have_text("Left · bot plays")
    hold(page, ".north .plate.turn")
    play_by_keys(page)
    expect(page.get_by_role("status")).to_have_text("Bruno has left. A bot plays in that seat.")
    hold(page, ".played")
    expect(page.get_by_role("status")).to_contain_text("Bruno’s bot ")


def test_the_page_says_when_a_bot_begins_to_play_for_someone_away(browse, server, opened):
    page = browse(**PHONE)
    server.cut_off(against_a_friend(page, server, opened, TWO_WAYS))
    hold(page, ".north .plate.turn")
    play_by_keys(page)
    expect(page.get_by_role("status")).to_have_text("Bruno to play…")
    server.pass_time(Limits().absence)
    expect(page.get_by_role("status")).to_have_text("A bot plays for Bruno…")
    expect(page.locator(".north .plate small")).to_have_text("Away · bot plays")


def test_the_host_whose_seat_was_freed_comes_back_or_is_told_why_not(browse, server, visit):
    host, friend, newcomer = (visit(server) for _ in range(3))
    token = host.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    friend.ask("join", invite=token, name="Bruno")
    server.cut_off(host)
    friend.ask("free", seat=0)
    friend.ask("start")
    page = wear(browse(**PHONE), host)
    expect(page.get_by_role("status")).to_contain_text("Your seat was given up")
    button(page, "Back to the table").tap()
    button(page, "Menu").tap()
    button(page, "Leave the match").tap()
    page.wait_for_selector(".home")
    newcomer.ask("join", invite=token, name="Carla")
    expect(page.get_by_role("listitem")).to_contain_text("every seat has been taken")
    expect(button(page, "Back to the table")).to_have_count(0)
    server.play_out(friend)
    newcomer.ask("leave")
    button(page, "Play again").tap()
    expect(page.get_by_role("status")).to_have_text("Waiting for Bruno…")


def test_each_countdown_says_what_it_leads_to(browse, server, visit):
    friends = seat_friends([visit(server), visit(server)], "scopa")
    page = wear(browse(**PHONE), friends[0])
    page.wait_for_selector(".felt")
    server.pass_time(Limits().turn - 20)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"A bot takes over in \d+ s"))
    play_deal(friends)
    friends[1].ask("next")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"The next deal begins in \d+ s"))


def test_strangers_play_again(browse, server, visit):
    strangers = meet_online([visit(server), visit(server)], "scopa")
    server.play_out(*strangers)
    visit(server).ask("online", game="scopa", name="Third")
    first, second = (wear(browse(**PHONE), stranger) for stranger in strangers)
    button(first, "Play again").tap()
    expect(second.get_by_role("status")).to_have_text("P0 wants to play again.")
    expect(first.get_by_role("status")).to_have_text("Waiting for P1…")
    button(second, "Play again").tap()
    expect(first.locator(".north .plate b")).to_have_text("P1")
    expect(button(first, "Link")).to_have_count(0)
    server.play_out(*strangers)
    second.wait_for_selector(".verdict")
    button(second, "Menu").tap()
    expect(first.get_by_role("status")).to_have_text("P1 has left.")


def test_a_stranger_who_lost_his_seat_offline_is_not_said_to_have_left(browse, server, visit):
    ada, bruno = meet_online([visit(server), visit(server)], "scopa")
    server.play_out(ada, bruno)
    ada.ask("again")
    server.cut_off(ada)
    server.pass_time(Limits().reload + 1)
    page = wear(browse(**PHONE), bruno)
    button(page, "Play again").tap()
    expect(page.locator(".lobby").get_by_role("status")).to_have_text(
        "P0 is no longer here. Waiting for 1 more player…"
    )


def test_each_friend_sees_who_is_ready_to_play_again(browse, server, visit):
    friends = seat_friends([visit(server), visit(server)], "scopa")
    play_match(friends)
    first, second = (wear(browse(**PHONE), friend) for friend in friends)
    button(first, "Play again").tap()
    expect(second.get_by_role("status")).to_have_text("P0 wants to play again.")
    without = first.get_by_role("button", name="Start without P1")
    expect(without).to_be_disabled()
    server.pass_time(30)
    expect(without).to_be_enabled()
    button(second, "Play again").tap()
    button(first, "Start").tap()
    expect(second.locator(".north .plate b")).to_have_text("P0")

    server.play_out(*friends)
    second.close()
    friends[1].close()
    expect(first.get_by_role("status")).to_have_text("P1 is away.")
    button(first, "Play again").tap()
    expect(first.locator("[data-seat='1']")).to_have_text("P1Away")
    expect(button(first, "Start with bots")).to_be_enabled()
    button(first, "Free this seat").tap()
    expect(first.locator("[data-seat='1']")).to_contain_text("Free seat")


def test_someone_who_was_offline_joins_the_queue_again(browse, server, visit):
    page, sockets = browse(), []
    page.route_web_socket("**/socket", lambda own: sockets.append((own, own.connect_to_server())))
    page.reload()
    button(page, "Play online").click()
    give_name(page, "Ada")
    page.wait_for_selector(".lobby")
    hold(page, ".alerts p")
    for end in sockets[0]:
        end.close()
    expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
    until(lambda: room_of(server).offline)
    server.pass_time(4)
    assert visit(server).ask("online", game="scopa", name="Bruno")["stage"] == "waiting"
    hold(page, None)
    expect(page.locator(".north .plate b")).to_have_text("Bruno")
    expect(page.get_by_role("alert")).to_contain_text("joined the queue again")


def test_a_page_opened_later_is_told_of_the_lost_place_and_not_queued(browse, server, visit):
    ada = visit(server)
    ada.ask("online", game="scopa", name="Ada")
    server.cut_off(ada)
    server.pass_time(HOUR)
    visit(server).ask("online", game="scopa", name="Bruno")
    page = wear(browse(), ada)
    expect(page.get_by_role("status")).to_contain_text("You lost your place in the queue")
    assert room_of(server).table.stage == "waiting"
