"""The policy that the self-play examples train, its file, and the player that it makes.

scopa-evaluate 'players=[py:examples.self_play.network.load:FILE,greedy]'
"""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from scopa_env import CARDS, OBSERVATION, InputError, PolicyPlayer
from scopa_env.files import creating

WIDTH = 128


def new_network() -> nn.Sequential:
    """From an observation to a logit for each of the 40 actions."""
    return nn.Sequential(nn.Linear(OBSERVATION.size, WIDTH), nn.ReLU(), nn.Linear(WIDTH, CARDS))


def as_player(network: nn.Module, name: str, samples: bool = False) -> PolicyPlayer:
    """The network as a player. It makes the likeliest move, unless it `samples`."""

    @torch.no_grad()
    def logits(observations: object, _masks: object) -> object:
        return network(torch.as_tensor(observations))

    return PolicyPlayer(logits=logits, samples=samples, name=name)


def save(network: nn.Module, path: Path) -> None:
    """Write the weights to a new file. Unlike a pickle, it holds no code and is safe to share."""
    with creating(path) as file:
        file.write(safetensors.torch.save(network.state_dict()))


def load(path: str) -> PolicyPlayer:
    """The player of a file that `save` wrote."""
    network = new_network()
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, RuntimeError):
        raise InputError(f"{path} is not a file that a self-play example saved.") from None
    return as_player(network, Path(path).stem)
