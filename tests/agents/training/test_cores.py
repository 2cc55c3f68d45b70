"""A run on several cores."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch

import agents
from agents.runtime.processes import LostProcess, current_group, helped_by
from agents.training.checkpoint import read_checkpoint
from agents.training.config import TrainConfig
from agents.training.devices import processes_and_threads
from scopa_env import InputError
from tests.agents.training.in_helper_processes import average_then_fail, averaged, descended
from tests.agents.training.runs import OWN, digest
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, (3, 1)), ({"threads": 64}, (4, 1)), ({"opponent": ["past", "hard"]}, (3, 1)),
     ({"deals": 100}, (1, 1)), ({"ppo": {"minibatch": 256}}, (1, 1)), ({"algorithm": OWN}, (3, 1)),
     ({"opponent": ["self", "hard:py:mine.Bot"]}, (3, 1)),
     ({"network": {"custom": "a.B"}}, (3, 1))],
    ids=str,
)  # fmt: skip
def test_cores_become_processes_unless_the_run_is_small(settings, expected):
    config = TrainConfig.parse({"threads": 3} | settings)
    assert processes_and_threads(config, torch.device("cpu"), games=512) == expected


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 3])
def test_helpers_average_long_vectors_and_report_their_errors(size):
    with helped_by(average_then_fail, size - 1):
        assert averaged() == [(size - 1) / 2 + turn for turn in range(3)]
        with pytest.raises(InputError, match="Helper 1 gives up"):
            current_group().gather(None)
        with pytest.raises(LostProcess):
            current_group().gather(None)
    assert current_group().size == 1
    assert not [child for child in psutil.Process().children() if "serve" in str(child.cmdline())]


@pytest.mark.slow
def test_two_processes_step_as_one_does_on_all_their_decisions():
    with helped_by(descended, 1):
        together = descended()
    torch.testing.assert_close(together, descended(), atol=1e-4, rtol=0)


@pytest.mark.slow
def test_whichever_process_is_stopped_none_is_left_and_the_run_resumes_exactly():
    settings = {"game": "scopa_tiny", "deals": 20_000, "threads": 2, "evaluations": 0}
    settings |= {"opponent": ["self", "past"], "checkpoint_seconds": 0.01, "evaluation_deals": 2}
    words = [f"{key}={value}" for key, value in settings.items()] + ["out=broken"]
    reached, folder = 0, Path("broken")
    for stop, message in [
        (lambda job, helper: os.killpg(job.pid, signal.SIGINT), "resume=broken"),
        (lambda job, helper: helper.kill(), "Another process has stopped"),
        (lambda job, helper: job.kill(), ""),
    ]:
        command = [sys.executable, ROOT / "train.py", *words]
        job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0)
        while not any(folder.glob("check*rs")) or read_checkpoint(folder).progress.deals <= reached:
            assert job.poll() is None
            time.sleep(0.01)
        [helper] = psutil.Process(job.pid).children()
        stop(job, helper)
        errors = job.communicate(timeout=60)[1]  # The helper holds this pipe until it ends.
        assert job.returncode
        assert message in errors
        assert "Traceback" not in errors
        reached, words = read_checkpoint(folder).progress.deals, ["resume=broken"]
    assert reached < 20_000
    agents.train(resume="broken", progress=False)
    assert agents.train(**settings, out="whole", progress=False).exploitability < 0.8
    assert digest("broken") == digest("whole")
