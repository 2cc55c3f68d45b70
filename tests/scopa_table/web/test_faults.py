"""No table freezes, whatever a bot does."""

import signal
import sys
import threading
from contextlib import closing

import pytest

import agents
from scopa_env.errors import PlayerError
from scopa_table.bots.roster import Bots
from scopa_table.play.limits import Limits
from tests.scopa_table.servers import PATIENCE, until


class Faulty(agents.Player):
    def __init__(self, failures=0, hangs=False):
        self.failures, self.thinking, self.freed = failures, threading.Event(), threading.Event()
        if not hangs:
            self.freed.set()

    def choose(self, view):
        self.thinking.set()
        self.freed.wait(PATIENCE)
        self.failures -= 1
        if self.failures >= 0:
            raise ZeroDivisionError("forced")
        return view.legal_moves[0]


@pytest.fixture
def against(serve, visit, opened):
    """A server with some bots replaced, and a visitor who has made the first move."""

    def against(bot, **replaced):
        bots = opened(Bots())
        bots._players |= {("scopone", name): player for name, player in replaced.items()}
        server = serve(bots=bots)
        visitor = visit(server)
        visitor.ask("private", game="scopone", bot=bot, name="Ada")
        visitor.ask("start")
        visitor.play()
        return server, visitor

    return against


def covered(server):
    [room] = server.hall.rooms.values()
    return [turn for seat in room.table.seats for turn in seat.covered]


@pytest.mark.parametrize("bot", ["easy", "medium"])
@pytest.mark.parametrize(("failures", "others"), [(1, []), (2, [1])])
def test_a_bot_that_raises_is_asked_again_and_then_replaced(against, caplog, bot, failures, others):
    server, visitor = against(bot, **{bot: Faulty(failures)})
    assert visitor.wait_for_turn()["turn"] == 4
    assert caplog.text.count("ZeroDivisionError: forced") == failures
    assert covered(server) == others
    assert visitor.told("notice") == ["bot_failed"] * len(others)


def test_a_table_goes_on_even_if_the_house_bot_fails_too(against, caplog):
    server, visitor = against("easy", easy=Faulty(99), medium=Faulty(99))
    assert visitor.wait_for_turn()["turn"] == 4
    assert covered(server) == [1, 2, 3]
    assert "The simplest rule makes this move instead" in caplog.text


def test_a_hung_bot_is_waited_for_once_and_plays_again_when_it_wakes(against, visit, caplog):
    bot = Faulty(hangs=True)
    server, visitor = against("easy", easy=bot)
    assert bot.thinking.wait(PATIENCE)
    # A reload does not start the wait afresh.
    server.cut_off(visitor)
    server.pass_time(Limits().thinking)
    visitor = visit(server, visitor.token)
    assert visitor.wait_for_turn()["turn"] == 4
    assert "easy hangs over a move. medium makes this move instead" in caplog.text
    assert "no answer within" not in caplog.text
    bot.freed.set()
    until(lambda: server.hall.bots._workers["easy"].deadline == float("inf"))
    visitor.play()
    assert visitor.wait_for_turn()["turn"] == 8
    assert covered(server) == [1, 2, 3]


def test_a_move_that_waits_too_long_is_made_by_another_bot(serve, visit, opened, caplog):
    bots, slow = opened(Bots()), Faulty(hangs=True)
    bots._players["scopa", "easy"] = slow
    visitor = visit(serve(bots=bots, thinking=PATIENCE, answer=0.3))
    visitor.ask("private", game="scopa", bot="easy", name="Ada")
    visitor.ask("start")
    visitor.play()
    assert visitor.wait_for_turn()["turn"] == 2
    slow.freed.set()
    assert "easy gave no answer within 0.3 s" in caplog.text


def test_a_fault_of_the_server_is_logged_said_and_tried_again(server, visit, monkeypatch, caplog):
    monkeypatch.setattr("scopa_table.web.hall._RETRY_SECONDS", 0)
    visitor = visit(server)
    visitor.ask("private", game="scopa", bot="easy", name="Ada")
    visitor.ask("start")

    def fail_once(*_):
        del server.hall.dealer.bot_seed
        raise ZeroDivisionError("forced")

    server.hall.dealer.bot_seed = fail_once
    visitor.play()
    assert visitor.wait_for_turn()["turn"] == 2
    assert visitor.told("notice") == ["held_up"]
    assert "ZeroDivisionError: forced" in caplog.text


def test_advice_that_fails_says_so_and_marks_no_record(server, visit, monkeypatch):
    def fail(*_):
        raise PlayerError("forced")

    for adviser in server.hall.bots.adviser, server.hall.bots.reviewer:
        monkeypatch.setattr(adviser, "_exchange", fail)
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy")
    visitor.wait_for_turn()
    assert visitor.refused("hint") == "no_hint"
    visitor.finish_match()
    assert "human:" in visitor.record().players
    visitor.send("review")
    assert visitor.receive("review")["failed"]


def test_a_hint_holds_up_no_move_and_one_that_comes_too_late_is_dropped(server, visit, monkeypatch):
    moved, answered = threading.Event(), threading.Event()

    def think(level, game, method, view, seed):
        moved.wait(PATIENCE)
        answered.set()
        return view.legal_moves[0]

    monkeypatch.setattr(server.hall.bots.adviser, "_exchange", think)
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy")
    turn = visitor.wait_for_turn()["turn"]
    visitor.ask("hint")
    assert visitor.play()["turn"] > turn
    assert not answered.is_set()
    moved.set()
    visitor.finish_match()
    assert "human:" in visitor.record().players


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot stop a process")
def test_the_master_plays_on_after_its_process_has_died_or_hung(serve, visit, caplog):
    with closing(Bots()) as bots:
        server, adviser = serve(bots=bots, answer=PATIENCE), bots.adviser
        visitor = visit(server)
        visitor.ask("private", game="scopone", bot="master", name="Ada")
        visitor.ask("start")
        visitor.play()
        assert visitor.wait_for_turn()["turn"] == 4
        adviser._process.kill()
        visitor.play()
        assert visitor.wait_for_turn()["turn"] == 8
        adviser._process.send_signal(signal.SIGSTOP)
        visitor.play()
        assert visitor.wait_for_turn()["turn"] == 12
        assert "master hung and was killed" in caplog.text
        assert covered(server) == []
