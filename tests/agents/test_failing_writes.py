"""Each write of each command fails in turn, as on a full disk. The same command then finishes."""

import errno
import itertools
import json
import os
import shutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

import agents
from agents.networks.agent import read_agent
from agents.training.run_files import logged
from tests.helpers import SAMPLES

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:Dropped"),
    pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning"),
]
disk = SimpleNamespace(folder=None, writes_left=None, stays_full=False, failed=False)
TRAIN = "deals=24 ppo.games=8 snapshots=2 evaluations=1 evaluation_deals=2 threads=1"
PLAYERS = "deals=3 records=true luck=true out=out"
RECORDS = str(SAMPLES / "records_v1.jsonl")


def write():
    if disk.writes_left is not None:
        disk.writes_left -= 1
        if disk.writes_left == -1 or (disk.writes_left < 0 and disk.stays_full):
            disk.failed = True
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def watch(event, arguments):
    if disk.writes_left is not None and event in ("open", "os.mkdir", "os.rename", "os.truncate"):
        path = arguments[0]
        writes = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (
            writes
            and not isinstance(path, int)
            and Path(os.fsdecode(path)).absolute().is_relative_to(disk.folder)
        ):
            write()


sys.addaudithook(watch)


def what_is_in(folder):
    """The results in a folder, apart from times and from where it lies."""
    found = {}
    for path in sorted(Path(folder).rglob("*")):
        if path.is_dir() or path.name.endswith(".lock") or path.parent.name == "tensorboard":
            continue
        found[str(path)] = path.stat().st_size > 0
        if path.name == "metrics.csv":
            found[str(path)] = [row["deals"] for row in logged(path.parent)]
        elif path.suffix == ".safetensors" and path.stem != "checkpoint":
            found[str(path)] = read_agent(path).digest()
        elif path.name in ("result.json", "results.json"):
            results = json.loads(path.read_text())
            found[str(path)] = [results.get(key) for key in ("strength", "pairings", "complete")]
        elif (
            path.suffix in (".jsonl", ".npy", ".gif", ".onnx", ".csv", ".md")
            or path.stem == "config"
        ):
            found[str(path)] = path.read_bytes()
    return found


def a_finished_run():
    agents.train(
        deals=8, ppo={"games": 8}, evaluation_deals=2, threads=1, out="run", progress=False
    )


def a_failed_newcomer():
    players = ["greedy", "py:tests.agents.bots.OutOfRange", "random"]
    with suppress(agents.PlayerError):
        agents.evaluate(players, deals=3, records=True, luck=True, out="out", progress=False)


COMMANDS = {
    "train": ("agents.cli.train", f"{TRAIN} out=out", None),
    "extend": ("agents.cli.train", "resume=run deals=24", a_finished_run),
    "evaluate": ("agents.cli.evaluate", f"players=[greedy,random] {PLAYERS}", None),
    "drop": ("agents.cli.evaluate", f"players=[greedy,random] {PLAYERS}", a_failed_newcomer),
    "sweep": ("agents.cli.evaluate", "-m deals=2 out=out", None),
    "compare": ("agents.cli.compare", "run --out out", a_finished_run),
    "review": ("agents.cli.analyse", f"{RECORDS} --record 1 --player easy --html out.html", None),
    "data set": ("agents.cli.export", "greedy --deals 2 --numpy out", None),
    "onnx": ("agents.cli.export", "easy --game scopa --onnx out.onnx", None),
    "gif": ("agents.cli.replay", f"{RECORDS} --record 1 --gif out.gif", None),
    "table": (
        "scopa_table.cli",
        "--data . --export out.jsonl",
        lambda: shutil.copy(SAMPLES / "table_v3.sqlite", "table.sqlite"),
    ),
}


@pytest.mark.parametrize(("module", "words", "prepare"), COMMANDS.values(), ids=COMMANDS)
def test_after_any_failed_write_the_same_command_finishes(run, monkeypatch, module, words, prepare):
    top, sync = Path.cwd(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (write(), sync(file)))
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **__: file.write(b"."))

    def enter(name):
        monkeypatch.chdir(shutil.copytree(top / "before", top / name))
        disk.folder, disk.failed = Path.cwd(), False

    (top / "before").mkdir()
    monkeypatch.chdir(top / "before")
    if prepare:
        prepare()
    enter("unbroken")
    run(import_module(module), *words.split())
    expected = what_is_in(".")

    for number in itertools.count():
        enter(str(number))
        # Every other time, the disk stays full for whatever is written on the way out.
        disk.writes_left, disk.stays_full, message = number, number % 2, None
        try:
            run(import_module(module), *words.split())
        except SystemExit as ending:
            message = str(ending)
        finally:
            disk.writes_left = None
        if message is not None:
            assert message.startswith("Error: "), number
            assert "No space left" in message, number
            run(import_module(module), *words.split())
        assert what_is_in(".") == expected, number
        if not disk.failed:
            break
    assert number > 1
