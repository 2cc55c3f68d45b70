import json
import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import agents
from examples.harness import Budget, main
from tests.helpers import ROOT, python

STEPS = {"sb3": 200_000, "tianshou": 60_000, "torchrl": 200_000, "rllib": 60_000}


def train(library):
    return import_module(f"examples.train_{library}").train


@pytest.mark.parametrize("library", STEPS)
def test_an_example_learns_to_beat_random(library):
    player = train(library)("scopa", Budget(steps=STEPS[library]), 0)
    results = agents.evaluate([player, "random"], deals=1000, workers=1, progress=False)
    # Greedy's margin is 1.4.
    assert results["pairings"][0]["margin_ci"][0] > 0.5


@pytest.mark.parametrize("library", STEPS)
def test_an_example_trains_for_a_game_and_is_evaluated(library, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train", "scopone", "--minutes=1e-9", "--deals=10"])
    main(train(library))
    [path] = Path("results").glob("*/results.json")
    results = json.loads(path.read_text())
    assert (results["complete"], results["settings"]["game"]) == (True, "scopone")
    assert [player["name"] for player in results["players"]] == [library, "greedy", "random"]


def test_a_budget_of_steps_runs_down_evenly():
    assert list(Budget(steps=40).rounds(10)) == [1, 0.75, 0.5, 0.25]


def test_a_budget_of_minutes_counts_cpu_time(monkeypatch):
    monkeypatch.setattr("time.process_time", iter([100, 130, 190, 230]).__next__)
    assert list(Budget(minutes=2).rounds(10)) == [1, 0.75, 0.25]


@pytest.mark.parametrize(
    "word", ["briscola", "--minutes=0", "--minutes=nan", "--deals=1", "--seed=-1"]
)
def test_a_bad_argument_is_refused_before_the_training(word, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train", word])
    with pytest.raises(SystemExit) as stop:
        main(lambda *_: pytest.fail("It trained."))
    assert (
        word.strip("-").split("=")[0] in f"{stop.value} {capsys.readouterr().err.splitlines()[-1:]}"
    )


def test_ctrl_c_stops_the_training_cleanly():
    command = [sys.executable, "-m", "examples.train_sb3"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert any("steps" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert (process.returncode, rest.split()[-1]) == (130, "Stopped.")
    assert "Traceback" not in rest


def test_without_its_library_an_example_ends_with_one_message():
    hidden = "import sys; sys.modules['tianshou'] = None; import examples.train_tianshou"
    result = python("-c", hidden, cwd=ROOT)
    [line] = result.stderr.splitlines()
    assert "pip install '.[tianshou]'" in line
    assert result.returncode == 1
