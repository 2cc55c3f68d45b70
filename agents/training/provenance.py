"""What a run was really made with, as a paper must report it."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import torch
from llvmlite.binding import get_host_cpu_name

import scopa_env
from agents.jobs.imports import import_class
from agents.jobs.resuming import recipe_of
from agents.neural.player import weights_of
from agents.outside.code import code_of_class, code_of_player, digest_of
from agents.training.config import OPTIONS, TrainConfig
from agents.training.seats import Seats
from scopa_env.internal import VERSION, cores, split_pair, with_levels

# By a setting's key, a hash of the weights, records and code that it named. Code that was edited
# before a resume has a hash for each of its versions.
Inputs = dict[str, list[str]]


@dataclass(frozen=True)
class Machine:
    """Where a run's last stage is trained. `device` and `threads` are settings that repeat it."""

    device: str
    threads: int
    hardware: dict[str, Any]
    since: int  # in deals

    def computes_like(self, other: "Machine") -> bool:
        parts = ("device", "processes", "threads")
        return all(self.hardware[part] == other.hardware[part] for part in parts)


def versions(features: int) -> dict[str, Any]:
    return {
        "scopa_env": scopa_env.__version__,
        "environment": VERSION,
        "features": features,
        "python": platform.python_version(),
    } | {name: version(name) for name in ("torch", "numpy", "numba")}


def hardware(device: torch.device, processes: int, threads: int) -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": cores(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "processes": processes,
        "threads": threads,
    }


def inputs_of(config: TrainConfig, seats: Seats, sources: list[str]) -> Inputs:
    """`sources` are the hashes of the files that the algorithm has read."""

    def hashes_of(shares: dict[str, float]) -> list[str]:
        found = {
            name: [*weights_of(seats.named[name].player), *code_of_player(name)] for name in shares
        }
        if len(hashes := [digest for some in found.values() for digest in some]) < 2:
            return hashes
        # It then matters which file has which share, and which place in a name.
        return [
            repr(
                (shares[name], [*map(recipe_of, split_pair(with_levels(name, seats.levels)))], some)
            )
            for name, some in found.items()
            if some
        ]

    named = config.named_players()
    hashes = {
        key: hashes_of({name: share for name, share in config.shares(key).items() if name in names})
        for key, names in named.items()
    }
    if config.section == OPTIONS:
        others = [name for name in seats.named if not any(name in some for some in named.values())]
        own_code = code_of_class(import_class(config.algorithm))
        hashes["algorithm"] = [*own_code, *hashes_of(dict.fromkeys(others, 1)), *sources]
    else:
        hashes["imitation.records"] = sources
    if config.network.custom:
        hashes["network.custom"] = code_of_class(import_class(config.network.custom))
    return {key: [digest_of(found)] for key, found in hashes.items() if found}
