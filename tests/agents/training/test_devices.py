"""Which device a run takes, and whether it can train on one that is not the CPU."""

from unittest import mock

import pytest
import torch
import yaml

from agents.runtime.processes import ProcessGroup, working_in
from agents.runtime.settings import CONFIGS
from agents.training import devices
from agents.training.config import TrainConfig
from tests.agents.training.runs import train
from tests.helpers import ROOT, python


@pytest.fixture
def two_gpus(monkeypatch):
    """They can be chosen, and not used."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    return mock.patch.object(torch, "ones", lambda size, device: torch.zeros(size))


def test_auto_takes_a_gpu_only_for_large_steps_and_jobs_take_them_in_turn(two_gpus):
    large = yaml.safe_load((CONFIGS / "recipe/scopone.yaml").read_text())["ppo"]
    recipe = TrainConfig(network="large", ppo=large)
    with two_gpus:
        assert devices.pick_device(TrainConfig()).type == "cpu"
        for job in range(4):
            with working_in(ProcessGroup(job, 4)):
                assert devices.pick_device(recipe) == torch.device("cuda", job % 2)


def test_the_choice_is_printed(two_gpus, capsys):
    train(deals=8, progress=True)
    assert "on cpu with threads=1 (device=auto takes the GPU only" in capsys.readouterr().out


@pytest.mark.slow
def test_every_algorithm_on_a_stand_in_for_a_gpu():
    result = python("-m", "pytest", "-q", "tests/agents/training/on_stand_in.py", cwd=ROOT)
    assert result.returncode == 0, result.stdout[-5000:]
