"""What the self-play examples share: a command line, and saving and evaluating the network."""

import shlex
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from examples.harness import Budget, clean_exit, evaluate, make_parser, new_path, on_stop
from examples.self_play.network import as_player, save

Train = Callable[[str, Budget, int], nn.Module]


def main(train: Train, name: str, game: str) -> None:
    """Call `train(game, budget, seed)`, save the network, and evaluate it.

    Ctrl-C ends the training early, and the network is saved all the same.
    """
    parser = make_parser("Train by self-play, save the network, then evaluate.", game)
    parser.add_argument("--out", type=Path, help="the network's file (default: dated, in runs/)")
    given = parser.parse_args()
    with clean_exit():
        path = new_path(given.out, f"{name}.safetensors")
        torch.set_num_threads(1)
        budget = Budget(minutes=given.minutes)
        with on_stop(lambda *_: budget.stop.set()):
            network = train(given.game, budget, given.seed)
            save(network, path)
        players = shlex.quote(f'players=["py:examples.self_play.network.load:{path}",greedy]')
        print(f"Saved {path}. To enter it by name:\nscopa-evaluate game={given.game} {players}\n")
        if budget.stop.is_set():
            raise KeyboardInterrupt
        evaluate(as_player(network, name), given)
