"""What a run was made with, as a paper must report it."""

import platform
from importlib.metadata import version
from typing import Any

import torch
from llvmlite.binding import get_host_cpu_name

import scopa_env
from agents.training.learner import Learner
from scopa_env.internal import VERSION, cores


def versions(learner: Learner) -> dict[str, Any]:
    return {
        "scopa_env": scopa_env.__version__,
        "environment": VERSION,
        "features": learner.feeder.features,
        "python": platform.python_version(),
    } | {name: version(name) for name in ("torch", "numpy", "numba")}


def hardware(learner: Learner) -> dict[str, Any]:
    device = learner.device
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": cores(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "processes": learner.group.size,
        "threads": learner.feeder.threads,
    }
