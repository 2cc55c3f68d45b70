import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml

from agents.cli import evaluate
from agents.cli.hydra_app import jobs
from tests.helpers import ROOT, SAMPLES, contents, python

QUICK = ["deals=32", "ppo.games=8", "evaluations=0", "evaluation_deals=50"]


def needs(plugin):
    pytest.importorskip(f"hydra_plugins.{plugin}")


def read(path):
    return yaml.safe_load(Path(path).read_text())


def test_a_failed_job_loses_no_other(run):
    players = "players=[exprt,random],[greedy,random],[greedy],[expert,random]"
    with pytest.raises(
        SystemExit, match=r"2 of the sweep's .*\nJob 0: .*'exprt'.*\nJob 2: .*least 2"
    ):
        run(evaluate, "-m", players, "deals=2", "out=a")
    assert sorted(path.parent.name for path in Path("a").glob("*/results.json")) == ["1", "3"]


def test_nor_does_a_fault_in_the_code(run, monkeypatch):
    done = []
    monkeypatch.setattr(evaluate, "_evaluate", lambda seed, out: done.append(1 / (seed - 1)))
    with pytest.raises(SystemExit, match="Job 0: ZeroDivisionError"):
        run(evaluate, "-m", "seed=1,2")
    assert done == [1]


def test_a_missing_plugin_is_named_with_its_extra(run, monkeypatch):
    monkeypatch.setattr(jobs, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match=r"scopa-env\[optuna\]"):
        run(evaluate, "-m", "hydra/sweeper=optuna")


@pytest.mark.slow
def test_joblib_shares_out_the_cores_and_goes_on_after_a_failure():
    needs("hydra_joblib_launcher")
    Path("c/experiment").mkdir(parents=True)
    Path("c/experiment/x.yaml").write_text("game: scopone\n", "utf-8-sig")
    words = ["-m", "-cd", "c", "+experiment=x", "partner=nobody,self,expert", "out=a", *QUICK]
    job = python(ROOT / "train.py", *words, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    assert job.returncode == 1
    assert "Job 0: Unknown player 'nobody'" in job.stderr
    assert "Traceback" not in job.stderr
    for number in (1, 2):
        config = read(f"a/{number}/config.yaml")
        assert (config["game"], config["threads"]) == ("scopone", 1)
        score = json.loads(Path(f"a/{number}/result.json").read_text())["score"]
        assert f"Job {number} is done, with the score {score:+.3f}" in job.stdout


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["Ctrl-C", "SIGTERM"])
def test_a_sweep_side_by_side_stops_cleanly(stop):
    needs("hydra_joblib_launcher")
    words = ["-m", "seed=0,1,2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "out=a"]
    command = [sys.executable, ROOT / "train.py", *words]
    job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while len(list(Path().glob("a/*/tensorboard"))) < 2:
        assert job.poll() is None
        time.sleep(0.05)
    children = psutil.Process(job.pid).children(recursive=True)
    if stop == "Ctrl-C":
        os.killpg(job.pid, signal.SIGINT)
    else:
        job.terminate()
    errors = job.communicate(timeout=60)[1]
    assert (job.returncode, "Traceback" in errors) == (130, False)
    alive = psutil.wait_procs(children, timeout=3)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert len(list(Path().glob("a/*/checkpoint.safetensors"))) == 2


@pytest.mark.slow
def test_optuna_maximises_the_selection_score_and_outlives_a_failed_trial():
    needs("hydra_optuna_sweeper")
    words = [
        "-m",
        "hydra/sweeper=optuna",
        "hydra/sweeper/sampler=random",
        "hydra.sweeper.sampler.seed=0",
        "hydra.sweeper.n_trials=8",
        "out=a",
        *QUICK,
    ]
    job = python(ROOT / "train.py", *words, "ppo.lr=-1,0.0001,0.03")
    assert (job.returncode, "Traceback" in job.stderr) == (1, False)
    scores = {
        read(path.with_name("config.yaml"))["ppo"]["lr"]: json.loads(path.read_text())["score"]
        for path in Path("a").glob("*/result.json")
    }
    best = read("a/optimization_results.yaml")
    assert len(set(scores.values())) == 2
    assert best["best_value"] == scores[best["best_params"]["ppo.lr"]] == max(scores.values())
    assert f"Best value: {best['best_value']}" in job.stdout
    assert "already holds a sweep" in python(ROOT / "train.py", *words, "seed=1").stderr


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["tpe", "grid"])
def test_a_search_whose_every_trial_fails_says_why(sampler):
    needs("hydra_optuna_sweeper")
    words = ["-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=2", "ppo.lr=-2,-1"]
    words.append(f"hydra/sweeper/sampler={sampler}")
    job = python(ROOT / "train.py", *words)
    assert (job.returncode, "Traceback" in job.stderr) == (1, False)
    assert "2 of the sweep's jobs failed" in job.stderr
    assert list(Path().glob("runs/*")) == []


@pytest.mark.slow
def test_the_shell_commands_of_the_small_study_run_at_a_small_budget():
    needs("hydra_joblib_launcher")
    page = (ROOT / "docs/tutorials/study.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.S | re.M)
    [experiment] = [text for kind, text in blocks if kind == "yaml"]
    path = Path(experiment.split()[1])
    path.parent.mkdir(parents=True)
    path.write_text(re.sub(r"deals: \d+", "deals: 64", experiment))
    lines = "".join(text for kind, text in blocks if kind == "sh").replace("\\\n", "").splitlines()
    for program, *words in map(shlex.split, lines):
        words = [re.sub(r"deals=\d+", "deals=4", word) for word in words]
        job = subprocess.run([Path(sys.executable).with_name(program), *words], capture_output=True)
        assert job.returncode == 0, job.stderr
    table = Path("paper/partners/table.md").read_text(encoding="utf-8")
    assert re.findall(r"\| (partner=\w+) \| 6 \|", table) == ["partner=expert", "partner=self"]
    assert len(json.loads(Path("paper/self/results.json").read_text())["pairings"]) == 36
    [latex] = [text for kind, text in blocks if kind == "latex"]
    table, figure = re.findall(r"{(paper[^{}]*)}", latex)
    assert Path(f"{table}.tex").is_file()
    assert Path(f"{figure}.pdf").is_file()


def seeds_by_folder(sweep):
    return {
        path.parent.name: (read(path)["settings"]["seed"], read(path)["settings"]["deals"])
        for path in Path(sweep).glob("*/results.json")
    }


def test_a_sweep_with_one_more_seed_adds_its_jobs_and_leaves_the_others(run):
    run(evaluate, "-m", "deals=2,3", "seed=0,1", "out=a")
    before = [contents(f"a/{job}") for job in range(4)]
    run(evaluate, "-m", "deals=2,3", "seed=0,1,2", "out=a")
    assert [contents(f"a/{job}") for job in range(4)] == before
    assert [seeds_by_folder("a")[job] for job in "45"] == [(2, 2), (2, 3)]
    everything = contents("a")
    with pytest.raises(SystemExit, match="already holds a sweep with game=None"):
        run(evaluate, "-m", "deals=2,3", "seed=0,1", "game=scopone", "out=a")
    assert contents("a") == everything


def test_equal_jobs_of_one_sweep_have_a_folder_each(run):
    for _ in range(2):
        run(evaluate, "-m", "seed=0,0", "deals=2", "out=a")
        assert seeds_by_folder("a") == {"0": (0, 2), "1": (0, 2)}


@pytest.mark.parametrize("sample", ["sweep_v1", "sweep_of_0.2.0"])
def test_a_stored_sweep_goes_on(run, sample):
    shutil.copytree(SAMPLES / sample, "sweep")
    before = seeds_by_folder("sweep")
    run(evaluate, "-m", "seed=5,0,1", "deals=2", "out=sweep")
    assert seeds_by_folder("sweep") == before | {"2": (5, 2)}


KILLER = """
import os, pathlib, signal
from examples.reinforce import Reinforce

class Method(Reinforce):
    games = 8

    def __init__(self, setup, kills=0):
        super().__init__(setup)
        self.notes, self.kills = pathlib.Path(f"kills{setup.config.seed}-{kills}"), kills

    def learn(self, iteration):
        self.notes.touch()
        if iteration.share_used and self.notes.stat().st_size < self.kills:
            self.notes.write_text(self.notes.read_text() + "x")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().learn(iteration)
"""
MORTAL = [
    "-m",
    "algorithm=killer.Method",
    "deals=16",
    "evaluations=0",
    "evaluation_deals=2",
    "out=a",
]


@pytest.fixture
def _killer(monkeypatch):
    Path("killer.py").write_text(KILLER)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.mark.slow
@pytest.mark.usefixtures("_killer")
def test_a_killed_worker_costs_only_a_job_that_is_killed_every_time():
    needs("hydra_joblib_launcher")
    words = ["options.kills=9,1,0", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    job = python(ROOT / "train.py", *MORTAL, *words)
    assert (job.returncode, "Traceback" in job.stderr) == (1, False)
    assert "1 of the sweep's jobs failed" in job.stderr
    assert "Job 0: Its process was killed 3 times" in job.stderr
    assert sorted(path.parent.name for path in Path("a").glob("*/result.json")) == ["1", "2"]


@pytest.mark.slow
@pytest.mark.usefixtures("_killer")
def test_under_submitit_the_same_command_finishes_a_job_that_was_killed():
    needs("hydra_submitit_launcher")
    words = [*MORTAL, "options.kills=0,1", "threads=1", "hydra/launcher=submitit_local"]
    job = python(ROOT / "train.py", *words)
    assert (job.returncode, "Traceback" in job.stderr) == (1, False)
    assert "run the command again" in job.stderr
    finished = contents("a/0")
    assert python(ROOT / "train.py", *words).returncode == 0
    assert contents("a/0") == finished
    assert sorted(path.parent.name for path in Path("a").glob("*/result.json")) == ["0", "1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "storage", [[], ["hydra.sweeper.storage=sqlite:///o.db"]], ids=["own", "given"]
)
def test_a_study_that_was_killed_goes_on_with_its_trial(run, monkeypatch, storage):
    needs("hydra_optuna_sweeper")
    words = ["-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1"]
    words += ["hydra.sweeper.sampler.seed=0", "seed=range(0,10000)", "deals=2", "out=a", *storage]
    usual, asked = evaluate._evaluate, []

    def stopping(**settings):
        if "progress" in settings:  # A finished trial, which is only checked.
            return usual(**settings)
        asked.append(settings["seed"])
        if len(asked) == 3:
            raise KeyboardInterrupt
        return usual(**settings)

    monkeypatch.setattr(evaluate, "_evaluate", stopping)
    with pytest.raises(SystemExit, match="130"):
        run(evaluate, *words)
    for _ in range(2):
        assert "Best value" in run(evaluate, *words)
        assert (len(asked), len(set(asked)), asked[3]) == (5, 4, asked[2])
    margins = [read(path)["pairings"][0]["margin"] for path in Path("a").glob("*/results.json")]
    assert (len(margins), max(margins)) == (4, read("a/optimization_results.yaml")["best_value"])


@pytest.mark.slow
def test_a_study_refuses_a_changed_file_and_other_choices(run):
    needs("hydra_optuna_sweeper")
    words = ["-m", "--config-name", "mine", "hydra/sweeper=optuna", "deals=2", "out=a"]
    Path("mine.yaml").write_text("players: [greedy, random]")
    run(evaluate, *words, "seed=0,1", "hydra.sweeper.n_trials=1")
    with pytest.raises(SystemExit, match="keeps its choices"):
        run(evaluate, *words, "seed=0,1,2", "hydra.sweeper.n_trials=2")
    Path("mine.yaml").write_text("players: [expert, random]")
    with pytest.raises(SystemExit, match="already holds a run with players"):
        run(evaluate, *words, "seed=0,1", "hydra.sweeper.n_trials=2")


def test_a_sweep_in_which_nothing_ran_takes_the_corrected_command(run):
    with pytest.raises(SystemExit, match="randm"):
        run(evaluate, "-m", "players=[greedy,randm]", "deals=2", "hydra.sweep.dir=a")
    run(evaluate, "-m", "players=[greedy,random]", "deals=2", "hydra.sweep.dir=a")
    assert seeds_by_folder("a") == {"0": (0, 2)}
