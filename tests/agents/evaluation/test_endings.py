"""However an evaluation ends, it keeps its results and leaves nothing running."""

import copy
import json
import pickle
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

import agents
from agents.players.outside import program
from scopa_env import InputError, Rules
from tests.helpers import ROOT, SAMPLES, random_positions

BOT = """
import json, os, pathlib, sys, time
pathlib.Path(f"started-{os.getpid()}").touch()
for line in sys.stdin:
    print(json.dumps(json.loads(line)["legal_moves"][0]), flush=True)
time.sleep(float(sys.argv[1]))
print("goodbye", flush=True)
pathlib.Path(f"saved-{os.getpid()}").touch()
"""


def evaluate(players=None, **settings):
    return agents.evaluate(players, progress=False, **settings)


def bot(seconds_to_save):
    Path("bot.py").write_text(BOT)
    return f"cmd:{sys.executable} bot.py {seconds_to_save}"


def pids(stage):
    return {int(path.name.split("-")[1]) for path in Path().glob(f"{stage}-*")}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_signal_ends_the_bots_in_order_and_the_results_are_written(stop):
    words = [f"players=[{bot(0.7)},greedy]", "deals=1000000", "out=a", "workers=2"]
    job = subprocess.Popen(
        [sys.executable, ROOT / "evaluate.py", *words],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    )
    journal = Path("a/outcomes/0-1.bin")
    while not journal.exists() or journal.stat().st_size < 1000:
        assert job.poll() is None
        time.sleep(0.01)
    job.send_signal(stop)
    assert (job.communicate()[1].split()[-1], job.returncode) == (b"resume=a", 130)
    assert json.loads(Path("a/results.json").read_text())["pairings"][0]["deals"] > 10
    assert pids("started") == pids("saved") != set()
    assert not any(map(psutil.pid_exists, pids("started")))


def test_the_callers_signal_handlers_are_given_back():
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = list(map(signal.getsignal, numbers))
    evaluate(deals=2)
    assert list(map(signal.getsignal, numbers)) == before


def test_a_program_that_outstays_its_time_is_ended(monkeypatch):
    monkeypatch.setattr(program, "EXIT_LIMIT", 0.2)
    with pytest.warns(UserWarning, match=r"bot\.py 60 was still running"):
        evaluate([bot(60), "greedy"], deals=2, workers=1)
    assert [psutil.pid_exists(pid) for pid in pids("started")] == [False]
    assert pids("saved") == set()


def test_a_copy_of_a_running_program_starts_its_own_process():
    player, view = agents.load(bot(0)), next(random_positions(Rules(), 0)).view(0)
    player.choose(view)
    for twin in (pickle.loads(pickle.dumps(player)), copy.copy(player)):
        assert twin.choose(view) == player.choose(view)
        twin.close()
    assert (len(pids("started")), len(pids("saved"))) == (3, 2)
    player.close()


@pytest.mark.parametrize("name", ["Saving", "SavingBatches"])
def test_a_python_player_is_closed(name):
    evaluate([f"py:tests.agents.bots.{name}", "greedy"], deals=2, workers=1)
    assert len(list(Path().glob("saved-*"))) == 1


def test_a_player_that_cannot_close_costs_nothing_else():
    players = [f"py:tests.agents.bots.{name}" for name in ("SavingBatches", "BadAtGoodbyes")]
    with pytest.warns(UserWarning, match="BadAtGoodbyes could not close.*disk is full"):
        assert evaluate(players, deals=2, workers=1)["complete"]
    assert len(pids("saved")) == 1


def without(path, lines):
    kept = path.read_text().splitlines(keepends=True)
    del kept[lines]
    path.write_text("".join(kept))


@pytest.mark.parametrize("more", [{}, {"deals": 14}], ids=["as it was", "longer"])
@pytest.mark.parametrize(
    "lose",
    [lambda path: shutil.rmtree(path.parent), partial(without, lines=slice(10, None)),
     partial(without, lines=slice(2, 4)), partial(without, lines=slice(0, 1))],
    ids=["the folder", "the end", "the middle", "one line"],
)  # fmt: skip
def test_lost_records_are_played_again(lose, more):
    players, path = ["ismcts:2", "random"], Path("a/records/0-1.jsonl")
    evaluate(players, deals=10, records=True, out="a")
    lose(path)
    with pytest.warns(UserWarning, match="played again"):
        resumed = evaluate(resume="a", **more)
    whole = evaluate(players, **{"deals": 10} | more, records=True, out="b")
    assert resumed["pairings"] == whole["pairings"]
    assert path.read_text() == Path("b/records/0-1.jsonl").read_text()


@pytest.mark.filterwarnings("error")
def test_an_evaluation_can_go_on_without_its_records():
    evaluate(deals=4, records=True, out="a")
    shutil.rmtree("a/records")
    assert evaluate(resume="a", deals=6, records=False)["pairings"][0]["deals"] == 6
    assert not Path("a/records").exists()


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize("old", ["old", "old/agent.safetensors"])
@pytest.mark.parametrize("form", ["{}", "hard:{}", "master:2:{}", "sample:{}", "{}+greedy"])
def test_an_agent_that_was_moved_resumes_under_its_new_path(form, old):
    shutil.copytree(SAMPLES / "release_0.1.0/run", "old")
    settings = {"game": "scopone", "deals": 2, "out": "a"}
    evaluate([form.format(old), "greedy"], **settings)
    Path("old").rename("new")
    with pytest.raises(InputError, match="give players= again"):
        evaluate(resume="a")
    players = [form.format("new"), "greedy"]
    resumed = evaluate(players, resume="a", deals=4)
    assert resumed["pairings"] == evaluate(players, game="scopone", deals=4)["pairings"]
    assert evaluate(resume="a")["settings"]["players"] == players


@pytest.mark.parametrize(
    "other", ["hard:a.safetensors", "master:3:a.safetensors", "master:2", "greedy"]
)
def test_another_player_does_not_pass_for_a_moved_one(other):
    shutil.copy(SAMPLES / "run_v1/agent.safetensors", "a.safetensors")
    evaluate(["master:2:a.safetensors", "random"], deals=2, out="a")
    with pytest.raises(InputError, match="cannot change"):
        evaluate([other, "random"], resume="a")
