import shutil
import signal
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.players.levels import WEIGHTS
from scopa_env import read_records
from scopa_table import cli
from scopa_table.play.limits import Limits
from tests.scopa_table.servers import PATIENCE, command
from tests.scopa_table.visitors import seat_friends


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["scopa-table", "--data", "data", "--port", "0", *arguments])
    cli.main()


@pytest.mark.slow
def test_kill_9_loses_nothing_and_ctrl_c_stops_cleanly(serve, visit, monkeypatch, capsys):
    shutil.copyfile(WEIGHTS / "scopa/easy.safetensors", "mine.safetensors")
    with command("--data", "data", "--agent", "mine.safetensors") as (process, url):
        server = SimpleNamespace(url=url)
        assert url.startswith("http://127.0.0.1:")
        ada, solo = visit(server), visit(server)
        ada.pause = 1 / Limits().messages_a_second
        ada.ask("daily", name="Ada")
        score = ada.finish_match()["match_score"]
        agent = solo.offer["bots"]["scopa"][-1]
        assert agent.startswith("agent:mine:")
        solo.ask("solo", game="scopa", bot=agent)
        solo.wait_for_turn()
        solo.play()
        friends = seat_friends([visit(server), visit(server)], "scopa")
        acknowledged = friends[0].play()
        process.kill()
        # The pipes end only once the master's process, which shares one, has gone too.
        assert process.communicate(timeout=PATIENCE)[1] == ""

    with command("--data", "data") as (process, url):
        server = SimpleNamespace(url=url)
        first, second = (visit(server, friend.token) for friend in friends)
        for key in ("id", "turn", "hand", "table", "piles", "plays"):
            assert first.table[key] == acknowledged[key]
        assert second.play()["turn"] == 2
        rows = [row for day in first.board() for row in day["rows"]]
        assert [(row["name"], row["score"]) for row in rows] == [("Ada", score)]
        run(monkeypatch, "--export", "first.jsonl")
        assert "Wrote 1 record to first.jsonl" in capsys.readouterr().out

        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1].strip() == "Stopped."
        assert process.returncode == 130

    # The agent is no longer offered, so another bot takes its place.
    visit(serve(), solo.token).finish_match()
    run(monkeypatch, "--export", "all.jsonl")
    assert f"assisted:{agent}" in list(read_records("all.jsonl"))[1].players


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--port", "70000"], "--port must be a whole number from 0 to 65,535"),
        (["--data", ""], "--data is empty"),
        (["--data", "file/below"], "Cannot write to file/below .* choose another --data"),
        (["--agent", "nobody"], "Unknown player 'nobody'"),
        (["--agent", "nobody.safetensors"], "does not exist. Give the agent.safetensors"),
        (["--agent", "cmd:python -c pass"], "pass failed at .* exit status 0"),
        (["--agent", "./file"], "not a safetensors file. Give the agent.safetensors"),
        (["--export", "all.jsonl"], "Cannot read data/table.sqlite .* Check --data"),
    ],
)
def test_bad_input_gets_one_message(monkeypatch, arguments, message):
    Path("file").write_text("text")
    with pytest.raises(SystemExit, match=f"^Error: .*{message}"):
        run(monkeypatch, *arguments)
    assert not Path("data").exists()


def test_a_port_in_use_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=f"Port {port} is in use.*another --port"):
            run(monkeypatch, "--port", str(port))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit, match=r"needs uvicorn.*pip install '\.\[table\]'"):
        run(monkeypatch)
