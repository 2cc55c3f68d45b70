"""The examples of self-play."""

import os
import shlex
import signal
import sys
from importlib import import_module
from pathlib import Path

import pytest
import torch
from tensordict import TensorDict

import agents
from examples.harness import Budget
from examples.self_play import network
from examples.self_play.harness import main
from examples.self_play.train_torchrl import GAE_LAMBDA, decisions_in
from scopa_env import InputError
from scopa_env.players import GreedyPlayer, RandomPlayer

LOAD = "py:examples.self_play.network.load:"


@pytest.mark.parametrize(
    ("library", "game", "steps", "margin"),
    [
        ("torchrl", "scopone", 40_000, 1),
        ("sb3", "scopa", 100_000, 0.5),
        ("rllib", "scopone", 16_000, 1),
    ],
)
def test_it_learns_from_itself_alone_and_is_entered_by_name(
    library, game, steps, margin, monkeypatch
):
    with monkeypatch.context() as patch:
        for baseline in (GreedyPlayer, RandomPlayer):
            patch.setattr(baseline, "choose_batch", lambda *_: pytest.fail("It met a baseline."))
        trained = import_module(f"examples.self_play.train_{library}").train(
            game, Budget(steps=steps), 0
        )
    network.save(trained, Path("mine.safetensors"))
    players = [f"{LOAD}mine.safetensors", "random"]
    results = agents.evaluate(players, game=game, deals=500, agreement=None, progress=False)
    assert results["pairings"][0]["margin_ci"][0] > margin


def test_a_seat_is_credited_with_what_is_paid_on_the_others_turns():
    """Seat 0 moves, and then seat 1 loses 2 points with the deal's last card."""
    to_move, state = torch.eye(2, dtype=torch.bool)[None], torch.tensor([[[3.0], [5.0], [9.0]]])
    rewards = torch.tensor([[[0.0, 0], [2, -2]]])[..., None]
    after = {"player": {"to_move": to_move.flip(1), "reward": rewards}, "state": state[:, 1:]}
    after["done"] = torch.tensor([[[False], [True]]])
    rollout = TensorDict(
        {"player": {"to_move": to_move}, "state": state[:, :2], "next": after}, [1, 2]
    )
    rollout["player"].batch_size = [1, 2, 2]
    found = decisions_in(rollout, torch.nn.Identity())["advantage"].flatten().tolist()
    assert found == pytest.approx([(-5 - 3) + GAE_LAMBDA * (2 + 5), -2 - 5])


def run(monkeypatch, train, *words):
    monkeypatch.setattr(sys, "argv", ["train", "--deals=2", *words])
    main(train, "mine", "scopa")


def test_the_printed_command_names_the_saved_network(monkeypatch, capsys):
    run(monkeypatch, lambda *_: network.new_network(), "--out=my runs/a.safetensors")
    command = next(line for line in capsys.readouterr().out.splitlines() if "players=" in line)
    name = f"{LOAD}my runs/a.safetensors"
    assert shlex.split(command) == ["scopa-evaluate", "game=scopa", f'players=["{name}",greedy]']
    assert agents.load(name).name == "a"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_training_and_the_network_is_saved(number, monkeypatch):
    def train(game, budget, seed):
        for _ in budget.rounds(1):
            os.kill(os.getpid(), number)
        return network.new_network()

    with pytest.raises(SystemExit, match="130"):
        run(monkeypatch, train)
    [path] = Path("runs").iterdir()
    assert network.load(path).name.endswith("_mine")


@pytest.mark.parametrize("out", ["taken", "taken/inside"])
def test_a_path_that_cannot_be_new_is_refused_before_the_training(out, monkeypatch):
    Path("taken").write_text("mine")
    with pytest.raises(SystemExit, match="exists"):
        run(monkeypatch, lambda *_: pytest.fail("It trained."), f"--out={out}")
    assert Path("taken").read_text() == "mine"


def test_another_file_is_no_network():
    Path("text").write_text("no weights")
    network.save(torch.nn.Linear(2, 2), Path("other"))
    for path in ("text", "other"):
        with pytest.raises(InputError, match="not a file that a self-play example saved"):
            network.load(path)
