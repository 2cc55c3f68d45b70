"""An invitation is not lost to a slip, a reload or a dead line."""

from playwright.sync_api import expect

from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    PHONE,
    button,
    dialog,
    give_name,
    invite,
    line,
    wear,
)

pytestmark = IN_A_BROWSER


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
