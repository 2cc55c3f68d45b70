"""Bad input, and what an export leaves behind."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import agents
from agents.cli import export as command
from scopa_env import InputError
from tests.agents.bots import First
from tests.agents.export.data import export, read
from tests.helpers import SAMPLES

RECORDS = SAMPLES / "records_v1.jsonl"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["scopa-export", *map(str, words)])
        command.main()
        return capsys.readouterr().out

    return run


@pytest.mark.filterwarnings("ignore:This agent was trained")
def test_the_command_passes_on_every_option(run):
    words = "--game Scopone --rule target=1 --rule napola=True --matches 2 --seed 7 --reward win"
    said = run("easy", *words.split(), "--history", "--quiet", "random", "--numpy", "più dati/1")
    arrays, about = read("più dati/1")
    assert said.startswith(f"Wrote {len(arrays['action'])} rows from 2 matches of scopone")
    expected = {"rules": {"target": 1, "napola": True}, "seed": 7, "reward": "win", "history": True}
    assert about.items() >= (expected | {"levels": {"easy": "easy@1"}}).items()
    assert [len(digest or "") for digest in about["weights_sha256"]] == [64, 0]


def test_weights_multiply_the_rewards_of_moves_of_any_number_of_touches(run):
    doubled = "cards=2,coins=2,settebello=2,primiera=2,scope=2"
    run("random", "--deals", 30, "--quiet", "--reward", doubled, "--numpy", "shaped")
    (shaped, about), (plain, _) = read("shaped"), export("random", deals=30)
    assert about["reward"] == dict.fromkeys(re.findall("[a-z]+", doubled), 2)
    assert len(plain["reward"]) > 30 * 36
    assert (shaped["reward"] == 2 * plain["reward"]).all()


def test_mixed_records_are_refused_with_the_options_that_choose_each_kind(run):
    with pytest.raises(SystemExit, match="these records differ") as refusal:
        run(RECORDS, RECORDS, "--numpy", "out")
    assert not any(Path().iterdir())
    kinds = [line.split() for line in str(refusal.value).splitlines()[1:]]
    for (count, _, *options), game in zip(kinds, ["scopa", "scopone_classico"], strict=True):
        assert "Skipped 2 records" in run(RECORDS, RECORDS, *options, "--numpy", game)
        assert (read(game)[1]["game"], read(game)[1]["episodes"]) == (game, int(count))
    assert "1 match of scopone_classico" in run(RECORDS, "--episode", "match", "--numpy", "out")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gredy", "Did you mean 'greedy'"),
        ("greedy random expert", "Name one or two"),
        ("greedy good.jsonl", "'greedy' is read as a player"),
        ("good.txt", "For records, write records:good.txt"),
        ("file:good.jsonl", "not a safetensors file"),
        ("absent.jsonl", "Cannot read absent.jsonl"),
        ("empty.jsonl", "There is no record in empty.jsonl"),
        ("good.jsonl cut.jsonl", "cut.jsonl, line 1: deal 1"),
        ("three.jsonl", "three.jsonl, record 1 names 3 players for 2 seats"),
        ("good.jsonl --game scopone", r"No record is of the kind(.|\n)*1 of --game scopa"),
        ("good.jsonl --deals 5", "deals is for players"),
        ("greedy --episode match", "give deals or matches"),
        ("greedy --deals 0", "deals is 0, but should be greater than 0"),
        ("greedy --deals 1 --matches 1", "not both"),
        ("greedy --rule napola=yes", "must be true or false"),
        ("greedy --deals 1000000000", r"needs at least 10\d,\d{3}\.\d\d GB"),
        ("greedy --numpy good.txt", "exists already"),
        ("greedy --numpy good.txt/out", "Cannot write good.txt/out"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, words, message):
    line = RECORDS.read_text().splitlines()[0]
    three = json.dumps(json.loads(line) | {"players": ["a", "b", "c"]})
    files = {"good.jsonl": line, "good.txt": line, "cut.jsonl": line[:400], "three.jsonl": three}
    for name, text in (files := files | {"empty.jsonl": ""}).items():
        Path(name).write_text(text)
    with pytest.raises(SystemExit, match=message):
        run("--numpy", "out", *words.split())
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


class Closing(First):
    def close(self):
        Path("closed").touch()


class Unsound(Closing):
    def probabilities(self, views):
        return np.ones(views.moves().offsets[-1])


def test_a_failing_player_is_named_and_closed():
    with pytest.raises(agents.PlayerError, match=r"Unsound failed at .*seat 1, play 2"):
        export(["greedy", f"py:{__name__}.Unsound"], deals=1)
    assert [path.name for path in Path().iterdir()] == ["closed"]


def test_an_object_stays_open_and_a_folder_made_meanwhile_is_kept():
    class Meddling(Closing):
        def choose(self, view):
            Path("out").mkdir(exist_ok=True)
            return super().choose(view)

    with pytest.raises(InputError, match="exists already"):
        export(Meddling(), deals=1)
    assert [path.name for path in Path().rglob("*")] == ["out"]


def test_a_disk_that_fills_up_meanwhile_stops_the_export(monkeypatch):
    free = iter([10**12, 10**12, 10**6])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
    with pytest.raises(InputError, match="Export fewer games"):
        export("greedy", deals=100)
    assert not any(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "stop"), [("--numpy", signal.SIGINT), ("--minari", signal.SIGTERM)]
)
def test_a_stopped_export_leaves_nothing(form, stop):
    words = [sys.executable, "-m", "agents.cli.export", "greedy", "--deals", "10000", form, "a-v0"]
    variables = os.environ | {"MINARI_DATASETS_PATH": "."}
    with subprocess.Popen(words, env=variables, stderr=subprocess.PIPE, text=True) as process:
        while not any(path.stat().st_size > 10**6 for path in Path().glob(".draft*/**/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.communicate(timeout=60)[1].endswith("Stopped.\n")
    assert process.returncode == 130
    assert not any(Path().iterdir())
