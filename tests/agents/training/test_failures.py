"""A failure names its cause, and other people's machines work."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import agents
from agents.networks.agent import read_agent, write_agent
from agents.training.config import TrainConfig
from agents.training.devices import pick_device
from scopa_env import InputError
from tests.agents.training.runs import train
from tests.helpers import SAMPLES, some_views


@pytest.mark.parametrize(
    ("deals", "ppo"),
    [(512, {"games": 64, "lr": 60}), (8, {"value_weight": 1e39}), (8, {"belief_weight": 1e300}),
     (8, {"entropy": 1e39}), (8, {"weight_decay": 1e45}),
     (256, {"games": 32, "lr": 1e6, "optimizer": "adam"})],
    ids=str,
)  # fmt: skip
def test_a_run_that_diverges_says_so_and_stores_nothing_infinite(deals, ppo):
    with pytest.raises(InputError, match="Training diverged"):
        train(deals=deals, ppo=ppo, out="a", checkpoint_seconds=1e-9)
    assert not Path("a/agent.safetensors").exists()
    assert all(np.isfinite(array).all() for array in load_file("a/checkpoint.safetensors").values())


@pytest.mark.parametrize("key", ["lr", "clip"])
def test_a_number_beyond_float32_is_refused(key):
    with pytest.raises(InputError, match=f"ppo.{key} is 1e"):
        train(deals=8, ppo={key: 1e39})


def rewrite_checkpoint(scale=1, **changes):
    shutil.copytree(SAMPLES / "run_v1", "old")
    path = "old/checkpoint.safetensors"
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["scopa_env"]) | changes
    tensors = {name: np.asarray(array * scale) for name, array in load_file(path).items()}
    save_file(tensors, path, {"scopa_env": json.dumps(header)})


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"scale": np.nan}, "had diverged"), ({"features": None}, "no feature version"),
     ({"features": 99}, "newer scopa-env"), ({"format": 0}, "no format")],
)  # fmt: skip
def test_a_checkpoint_that_cannot_go_on_is_refused(changes, message):
    rewrite_checkpoint(**changes)
    with pytest.raises(InputError, match=message):
        agents.train(resume="old", deals=128)


@pytest.mark.parametrize(
    ("ppo", "head", "names"),
    [({"belief_weight": 0}, "belief", ["hard@1:", "master@1:4:", "master:4:"]),
     ({"value_weight": 0}, "critic", ["master@1:4:", "master:4:"]),
     ({"oracle": False}, "critic", ["master@1:4:"])],
)  # fmt: skip
def test_a_search_does_not_ask_a_head_that_was_never_trained(ppo, head, names):
    agent = read_agent(train(game="scopone", deals=8, ppo=ppo, out="a").agent)
    weights = {k: -50 * w if f"heads.{head}" in k else w for k, w in agent.weights.items()}
    write_agent(Path("other.safetensors"), replace(agent, weights=weights))
    views = [view for seed in range(2) for view in some_views(agent.rules, seed, step=1)]
    for name in names:
        with pytest.warns(UserWarning, match=f"ppo.{next(iter(ppo))}="):
            players = [agents.load(name + file, "scopone") for file in ("a", "other.safetensors")]
        assert list(map(players[0].choose, views)) == list(map(players[1].choose, views))


def test_a_moved_opponent_resumes_under_its_new_path():
    shutil.copy(SAMPLES / "run_v1/agent.safetensors", "old.safetensors")
    train(opponent="old.safetensors", deals=32, out="a")
    Path("old.safetensors").rename("new.safetensors")
    with pytest.raises(InputError, match="give opponent= again"):
        agents.train(resume="a", deals=64)
    assert (
        agents.train(resume="a", deals=64, opponent="new.safetensors", progress=False).deals == 64
    )


@pytest.fixture
def old_gpu(monkeypatch):
    """PyTorch sees the GPU, and fails on its first kernel."""
    ones = torch.ones

    def fail_on_cuda(*shape, device=None):
        if torch.device(device or "cpu").type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nand more")
        return ones(*shape, device=device)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail_on_cuda)


def test_a_gpu_that_pytorch_cannot_use_gives_way_to_the_cpu(old_gpu):
    with pytest.warns(UserWarning, match="Training on the CPU.*no kernel image"):
        assert pick_device(TrainConfig(ppo={"minibatch": 10**6})).type == "cpu"
    with pytest.raises(InputError, match=r"available\)\. Give device=cpu"):
        pick_device(TrainConfig(device="cuda"))


def test_training_leaves_the_callers_generators_and_settings_alone(monkeypatch):
    def refuse(*_):
        raise AssertionError("Training on the CPU touched a GPU's state.")

    before = torch.get_rng_state(), torch.get_num_threads()
    for name in ("manual_seed", "manual_seed_all", "set_rng_state"):
        monkeypatch.setattr(torch.cuda, name, refuse)
    monkeypatch.setattr(torch, "get_float32_matmul_precision", refuse)
    train(deals=8, threads=3, device="cpu")
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]
