"""The menu keeps matches, finished or not."""

import re

from playwright.sync_api import expect

from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    MARKUP,
    MISTAKE,
    PHONE,
    button,
    cards,
    dialog,
    give_name,
    phone,
    saved_record,
    wear,
)
from tests.scopa_table.servers import A_DAY, HOUR
from tests.scopa_table.visitors import play_match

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


def test_a_question_does_not_outlive_its_screen(browse, server, visit):
    other_tab = visit(server)
    page = wear(browse(), other_tab)
    button(page, "Play online").click()
    expect(dialog(page)).to_be_visible()
    other_tab.ask("solo", game="scopa", bot="easy")
    expect(dialog(page)).to_be_hidden()
