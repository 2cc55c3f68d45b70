"""Nothing is lost unasked, and friends end up together."""

import re

from playwright.sync_api import expect

from scopa_table.play.limits import Limits
from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    MARKUP,
    MISTAKE,
    PHONE,
    against_a_friend,
    button,
    cards,
    dialog,
    give_name,
    hold,
    invite,
    line,
    phone,
    play_by_keys,
    room_of,
    saved_record,
    wear,
)
from tests.scopa_table.servers import A_DAY, HOUR, TWO_WAYS, until
from tests.scopa_table.visitors import meet_online, play_deal, play_match, seat_friends

pytestmark = IN_A_BROWSER


def test_a_finished_match_keeps_its_review_and_record(
    browse, server, visit, downloads, monkeypatch
):
    async def review(_, table, browser):
        return {"choices": table.match.turn, "moves": [], "mistake": MISTAKE}

    monkeypatch.setattr("scopa_table.web.answers.find_better_moves", review)
    ada, other = visit(server), visit(server)
    other.ask("online", game="scopa", name=MARKUP)
    ada.ask("online", game="scopa", name="Ada")
    other.catch_up()
    play_match([other, ada])
    table, record = ada.table, ada.record()
    page = wear(browse(**PHONE), ada)
    button(page, "Menu").tap()
    button(page, "Your matches").tap()
    expect(dialog(page).get_by_role("listitem")).to_contain_text(f"Scopa · with {MARKUP}")
    expect(dialog(page).locator("strong")).to_have_text("{1}–{0}".format(*table["score"]))
    button(page, "Review").tap()
    expect(dialog(page)).to_contain_text(f"none of your {table['turn']} choices")
    page.keyboard.press("Escape")
    assert saved_record(downloads, button(page, "Download record").tap) == record


def test_a_record_is_named_after_the_local_time_at_which_its_match_ended(browse, server, visit):
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy")
    visitor.finish_match()
    visitor.ask("leave")
    server.pass_time(3 * A_DAY)
    page = wear(browse(timezone_id="Pacific/Kiritimati"), visitor)
    button(page, "Your matches").click()
    with page.expect_download() as download:
        button(page, "Download record").click()
    assert re.fullmatch(r"scopa-2030-05-18-020\d\.jsonl", download.value.suggested_filename)


def test_an_idle_match_waits_on_the_menu(browse, server):
    page = browse(**PHONE)
    button(page, "Play").tap()
    page.wait_for_selector(".hand.active")
    hand = cards(page, ".hand .playable")
    server.pass_time(A_DAY)
    expect(page.get_by_role("status")).to_contain_text("your match was put away")
    page.reload()
    expect(page.get_by_text("Kept until 17 June")).to_be_visible()
    button(page, "Continue").tap()
    page.wait_for_selector(".hand.active")
    assert cards(page, ".hand .playable") == hand


def test_the_daily_button_follows_the_match_and_the_day_ends_in_local_time(browse, server, visit):
    visitor = visit(server)
    page = wear(browse(timezone_id="America/New_York"), visitor)
    expect(page.get_by_text(re.compile("New deals come on 17 May.* 20:00"))).to_be_visible()
    button(page, "Play today’s match").click()
    give_name(page, "Ada")
    button(page, "Menu").click()
    button(page, "Continue today’s match").click()
    page.keyboard.press("Enter")
    page.wait_for_selector(".felt")
    expect(page.get_by_text("Practice")).to_have_count(0)
    visitor.catch_up()
    score = visitor.finish_match()["match_score"]
    visitor.ask("leave")
    expect(page.get_by_text(f"You scored {score} today")).to_be_visible()
    button(page, "Replay for practice").click()
    expect(dialog(page)).to_contain_text("only your first attempt counts")
    page.keyboard.press("Enter")
    expect(page.locator(".score")).to_contain_text("Practice")
    visitor.ask("leave")
    server.pass_time(12 * HOUR)
    expect(button(page, "Play today’s match")).to_be_visible()


def test_an_invite_survives_a_slip_of_the_host_and_a_reload_of_the_guest(browse):
    host = browse()
    link = invite(host)
    for slip in (button(host, "Menu").click, lambda: host.keyboard.press("n")):
        slip()
        expect(dialog(host)).to_contain_text("The link that you sent will stop working")
        button(host, "Keep waiting").click()
    guest = browse(link)
    expect(dialog(guest)).to_contain_text("You are invited")
    guest.reload()
    give_name(guest, "Bruno")
    expect(host.locator("[data-seat='1']")).to_contain_text("Bruno")
    guest.wait_for_selector(".lobby")
    assert "#" not in guest.evaluate("location.href")

    guest.close()
    expect(host.get_by_role("status")).to_have_text("Waiting for Bruno…")
    button(host, "Free this seat").click()
    expect(host.locator("[data-seat='1']")).to_contain_text("Free seat")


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


def test_menu_keeps_a_match_against_the_computer_and_the_daily_one_is_in_sight(
    browse, server, visit
):
    visitor = visit(server)
    visitor.ask("daily", name="Ada")
    visitor.ask("solo", game="scopa", bot="easy")
    hand = visitor.wait_for_turn()["hand"]
    page = wear(browse(**phone(390, 720)), visitor)
    button(page, "Menu").tap()
    daily, solo = (page.get_by_role("listitem").nth(number) for number in (0, 1))
    expect(daily).to_contain_text("Daily deals")
    expect(daily.get_by_role("button")).to_be_in_viewport(ratio=1)
    button(solo, "Continue").tap()
    page.wait_for_selector(".hand.active")
    assert cards(page, ".hand .playable") == hand
    button(page, "Menu").tap()
    button(solo, "Give up").tap()
    button(dialog(page), "Give up").tap()
    expect(page.get_by_role("listitem")).to_have_count(1)


def test_many_waiting_matches_do_not_bury_the_menu(browse, server, visit):
    visitor = visit(server)
    for _ in range(6):
        visitor.ask("solo", game="scopa", bot="easy")
        visitor.ask("leave")
    page = wear(browse(**PHONE), visitor)
    expect(button(page, "Continue")).to_have_count(2)
    page.get_by_text("4 more matches waiting").tap()
    expect(button(page, "Continue")).to_have_count(6)


def test_an_invitation_during_a_game_is_seen_and_waits_on_the_menu(browse, server, visit):
    host, guest = visit(server), visit(server)
    token = host.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    guest.ask("solo", game="scopa", bot="easy")
    page = wear(browse(**PHONE), guest)
    page.wait_for_selector(".felt")
    page.goto(f"{server.url}#invite={token}")
    expect(dialog(page)).to_contain_text("You are invited")
    expect(dialog(page)).to_contain_text("this match waits on the menu")
    button(page, "Later").tap()
    expect(page.get_by_role("alert")).to_have_text("The invitation waits on the menu.")
    page.wait_for_function("() => !location.hash")
    page.reload()
    button(page, "Menu").tap()
    button(page, "Join").tap()
    give_name(page, "ada")
    expect(dialog(page)).to_contain_text("Someone at that table has this nickname")
    give_name(page, "Bruno")
    button(page, "Menu").tap()
    page.wait_for_selector(".home")
    expect(page.get_by_role("listitem")).to_contain_text(["Ada is at the table", "Scopa · Easy"])
    expect(button(page, "Join")).to_have_count(0)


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


def test_a_question_does_not_outlive_its_screen(browse, server, visit):
    other_tab = visit(server)
    page = wear(browse(), other_tab)
    button(page, "Play online").click()
    expect(dialog(page)).to_be_visible()
    other_tab.ask("solo", game="scopa", bot="easy")
    expect(dialog(page)).to_be_hidden()


def test_an_invite_accepted_on_a_dead_line_is_offered_again(browse, server, visit):
    host = visit(server)
    token = host.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    page = browse(f"{server.url}#invite={token}")
    expect(dialog(page)).to_be_visible()
    line(page, "lost")
    give_name(page, "Bruno")
    expect(dialog(page)).to_be_hidden()
    page.evaluate("skip(5000)")
    button(page, "Continue").click()
    assert host.wait(lambda table: table["seats"][1])["seats"][1]["name"] == "Bruno"
