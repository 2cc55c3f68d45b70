"""A run is known by what it used, and its command goes on with it when it is run again."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import agents
from agents.cli import train as command
from agents.runtime import processes
from agents.training import run_files
from scopa_env import InputError
from tests.agents.training.runs import digest, stopped_after, train
from tests.helpers import ROOT, SAMPLES, contents

BOT = """
class Bot:
    def choose(self, view):
        import helper

        return view.legal_moves[helper.PLACE]  # A comment.
"""
PROGRAM = """
import json, sys
for line in sys.stdin:
    print(json.dumps(json.loads(line)["legal_moves"][0]), flush=True)
"""


@pytest.fixture(autouse=True)
def _without_drawing(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def groups(*runs, **settings):
    return [(group["name"], group["seeds"]) for group in compare(*runs, **settings)["groups"]]


def compare(*runs, **settings):
    return agents.compare(runs, progress=False, **settings)


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))
    for module in ("bot", "helper", "net", "method"):
        sys.modules.pop(module, None)


@pytest.fixture
def inputs(monkeypatch):
    """Every kind of file that a run reads. Gives a way to change each."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(Path.cwd())
    train(deals=8, out="base")
    lines = (SAMPLES / "records_v1.jsonl").read_text().splitlines()
    scopa = next(line for line in lines if json.loads(line)["game"] == "scopa")
    Path("records.jsonl").write_text(f"{scopa}\n")
    for name, text in (("bot.py", BOT), ("helper.py", "PLACE = 0"), ("program.py", PROGRAM)):
        Path(name).write_text(text)
    shutil.copy(ROOT / "tests/agents/networks/__init__.py", "net.py")
    shutil.copy(ROOT / "examples/reinforce.py", "method.py")
    Path("slope").write_text("1")
    edit("bot.py", "", "")
    return {
        "base": lambda: train(resume="base", deals=16),
        "records": lambda: Path("records.jsonl").write_text(f"{scopa}\n" * 2),
        "helper": lambda: edit("helper.py", "0", "-1"),
        "argument": lambda: Path("slope").write_text("-1"),
        "program": lambda: edit("program.py", "[0]", "[-1]"),
        "net": lambda: edit("net.py", "tanh", "relu"),
        "method": lambda: edit("method.py", "0.1 *", "0.5 *"),
    }


READERS = [
    ("base", {"init": "base"}),
    ("base", {"opponent": ["self", "sample:base"]}),
    ("base", {"algorithm": "imitation", "imitation": {"teacher": "base"}}),
    ("records", {"algorithm": "imitation", "imitation": {"records": "records.jsonl"}}),
    ("helper", {"opponent": "py:bot.Bot"}),
    ("argument", {"opponent": "py:tests.agents.players.outside.test_python.from_file:slope"}),
    ("program", {"opponent": f"cmd:{sys.executable} program.py"}),
    ("net", {"network": {"custom": "net.Bilinear"}}),
    ("method", {"algorithm": "method.Reinforce"}),
]


@pytest.mark.parametrize(("file", "settings"), READERS, ids=[str(case[1])[:40] for case in READERS])
def test_a_changed_file_is_refused_or_accounted_for(inputs, file, settings):
    settings = settings | {"deals": 257 if file == "method" else 33, "evaluation_deals": 2}
    train(**settings, out="before")
    stopped_after(1, **settings, seed=1, out="mixed")
    inputs[file]()
    train(**settings, seed=2, out="after")
    assert [seeds for _, seeds in groups("before", "after")] == [1, 1]
    for folder, seed in (("before", 0), ("mixed", 1)):
        with pytest.raises(InputError, match="changed since"):
            train(**settings, seed=seed, out=folder)

    if "init" in settings:  # It was read at the start, and is not read again.
        train(**settings, resume="mixed")
        assert [seeds for _, seeds in groups("before", "mixed", "after")] == [2, 1]
        assert groups("before", "after", ignore="init") == [("all runs", 2)]
    elif file in ("base", "records"):
        with pytest.raises(InputError, match="changed since"):
            train(**settings, resume="mixed")
    else:
        with pytest.warns(UserWarning, match="code of .* has changed"):
            train(**settings, resume="mixed")
        with pytest.raises(InputError, match="has finished, and the code"):
            train(**settings, resume="before")
        assert len({name for name, _ in groups("before", "mixed", "after")}) == 3


def test_other_words_for_the_same_things_are_one_group(inputs):
    train(deals=8, init="base", opponent=["Expert", "easy", "py:bot.Bot"], out="a")
    shutil.copytree("base", "copy")
    edit("bot.py", "A comment", "Another")
    pool = {"py:bot.Bot": 2, "easy@1": 2, "expert": 2}
    train(deals=8, init="copy/agent.safetensors", opponent=pool, device="cpu", seed=1, out="b")
    assert groups("a", "b") == [("all runs", 2)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"opponent": ["9*a", "b"]}, {"opponent": ["a", "9*b"]}),
        ({"opponent": ["sample:a", "b"]}, {"opponent": ["a", "sample:b"]}),
        ({"opponent": "a+b"}, {"opponent": "b+a"}),
        ({"snapshots": 0}, {"snapshots": 2}),
    ],
    ids=str,
)
def test_the_same_files_in_other_places_are_another_experiment(first, second):
    for seed, (out, own) in enumerate({"a": {}, "b": {}, "first": first, "second": second}.items()):
        train(**own, game="scopone_tiny", deals=4, seed=seed, evaluation_deals=2, out=out)
    assert [seeds for _, seeds in groups("first", "second")] == [1, 1]


def test_at_equal_minutes_the_cores_that_were_used_count(monkeypatch):
    monkeypatch.setattr("agents.training.devices._LEAST_MINUTES", 0)
    monkeypatch.setattr("agents.training.run.start_others", lambda *_: None)  # It takes seconds.
    own = {"minutes": 1e-6, "ppo": {"games": 64}}
    for seed, cores in enumerate((1, 2, 2)):
        monkeypatch.setattr(processes, "cores", lambda cores=cores: cores)
        train(**own | {"threads": 2 if seed == 2 else None}, seed=seed, out=f"runs/{seed}")
    assert groups("runs") == [("threads=1", 1), ("threads=2", 2)]


def test_the_same_command_finishes_a_run_and_then_leaves_it_alone(capsys):
    whole = train(deals=96, out="whole")
    stopped_after(1, deals=96, out="a")
    assert train(deals=96, out="a").strength == whole.strength
    assert digest("a") == digest("whole")
    before = contents("a")
    assert train(deals=96, out="a", progress=True).score == whole.score
    assert "has finished already" in capsys.readouterr().out
    for other in ({"deals": 128}, {"threads": 2}, {"evaluation_deals": 4}):
        with pytest.raises(InputError, match="already holds a run with"):
            train(**{"deals": 96} | other, out="a")
    assert contents("a") == before
    Path("a/checkpoint.safetensors").unlink()
    assert train(deals=96, threads=2, out="a").deals == 96


@pytest.mark.parametrize("budget", [{"deals": 32}, {"minutes": 1e-9}], ids=str)
def test_a_budget_that_is_spent_already_is_refused(budget):
    train(deals=64, out="a")
    before = contents("a")
    with pytest.raises(InputError, match="budget is the total"):
        train(resume="a", **budget)
    assert contents("a") == before


def test_the_config_repeats_a_run_whose_budget_was_changed(run):
    train(deals=64, out="a")
    stopped_after(3, resume="a", deals=256)
    train(resume="a", deals=160)
    train(deals=160, seed=1, out="straight")
    stages = yaml.safe_load(Path("a/config.yaml").read_text())["stages"]
    assert [(stage["deals"], stage["until"]) for stage in stages] == [(64, None), (256, 96)]
    run(command, "--config-name", "a/config.yaml", "out=b")
    assert digest("a") == digest("b")
    assert Path("a/config.yaml").read_text() == Path("b/config.yaml").read_text()
    with pytest.raises(SystemExit, match="stages alone would use up"):
        run(command, "--config-name", "a/config.yaml", "deals=16", "out=c")
    assert [name for name, _ in groups("straight", "a")] == [
        "defaults",
        "stages=[{deals:64},{deals:256,until:96}]",
    ]


@pytest.mark.slow
def test_the_config_repeats_a_run_on_other_cores_even_one_that_moved(run, monkeypatch):
    settings = {"deals": 5000, "threads": None, "game": "scopa_tiny", "ppo": {"games": 1000}}
    monkeypatch.setattr(processes, "cores", lambda: 2)
    stopped_after(2, **settings, out="a")
    monkeypatch.setattr(processes, "cores", lambda: 1)
    train(**settings, out="a")
    monkeypatch.setattr(processes, "cores", lambda: 3)
    run(command, "--config-name", "a/config.yaml", "out=b")
    assert digest("a") == digest("b") != digest(train(**settings | {"threads": 1}).folder)


def test_the_sample_with_stages_is_repeated_and_goes_on(run):
    shutil.copytree(SAMPLES / "staged_run", "old")
    assert train(resume="old", deals=128).deals == 128
    run(command, "--config-name", SAMPLES / "staged_run/config.yaml", "out=again")
    assert [row["deals"] for row in run_files.logged(Path("again"))] == [32, 48, 80, 96]


def test_a_run_that_is_being_extended_does_not_pass_for_its_old_agent():
    for folder in ("runs/a", "runs/b"):
        train(deals=32, out=folder)
    old = digest("runs/a")
    stopped_after(2, resume="runs/a", deals=128)
    for opening in (lambda: agents.load("runs/a"), lambda: train(deals=8, init="runs/a")):
        with pytest.raises(InputError, match="is being extended"):
            opening()
    for pattern in ("runs/*", "runs/*/agent.safetensors", "runs/**"):
        with pytest.warns(UserWarning, match="runs/a is being extended"):
            results = agents.evaluate([pattern], against=["random"], deals=2, progress=False)
        assert len(results["settings"]["players"]) == 1
    assert "unfinished: runs/a" in compare("runs")["notes"][-1]
    assert agents.load("runs/a/agent.safetensors").network_hashes()[0] == old
    assert digest(train(resume="runs/a").folder) != old


def test_a_table_that_cannot_be_written_waits_and_is_filled_later(monkeypatch):
    """As on Windows, while a spreadsheet has it open."""
    stopped_after(1, deals=96, out="a")
    usual = Path.open

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    def opened(path, mode="r", *more, **keywords):
        locked = path.name == run_files.METRICS_FILE and "a" in mode
        return refuse() if locked else usual(path, mode, *more, **keywords)

    with monkeypatch.context() as patched:
        patched.setattr(run_files, "replacing", refuse)
        patched.setattr(Path, "open", opened)
        with pytest.warns(UserWarning, match="lacks its last rows"):
            assert train(deals=96, out="a").deals == 96
    train(resume="a")
    assert [row["deals"] for row in run_files.logged(Path("a"))] == [32, 64, 96]


def test_the_folder_that_a_full_disk_left_in_the_last_release_starts():
    Path("a").mkdir()
    Path("a/metrics.csv").write_text("deals,seconds\r\n")
    assert train(deals=8, out="a").deals == 8
