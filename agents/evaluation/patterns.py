"""One name for many players: a glob, or a run's snapshots."""

import os
import warnings
from pathlib import Path
from typing import Any

from agents.jobs.folders import SNAPSHOTS, in_natural_order, is_glob, matching
from agents.jobs.formats import CHECKPOINT_FILE
from agents.jobs.resuming import last_file
from agents.jobs.settings import user_path
from agents.neural.agent import AGENT_FILE
from scopa_env import InputError


def expanded(player: Any) -> list[Any]:
    """The players that a name stands for. What comes before the path stays, as in sample:runs/*."""
    name = os.fspath(player).strip() if isinstance(player, str | os.PathLike) else ""
    if not (file := last_file(name)):
        return [player]
    folder = user_path(file)
    if is_glob(file):
        found, way_out = matching(file), "Check the pattern, and the folder that you are in."
    elif folder.name == SNAPSHOTS and os.path.isdir(folder.parent) and not _is_agent(folder):  # noqa: PTH112 (never raises)
        found, way_out = in_natural_order(folder.glob("*")), "Train with snapshots=N."
    else:
        return [player]
    agents = [path for path in found if _is_agent(path)]
    if not agents:
        raise InputError(f"{file} matches no agent and no finished run. {way_out}")
    for path in found:
        if (path / CHECKPOINT_FILE).is_file() and path not in agents:
            warnings.warn(f"{path} has no agent yet, and is left out.", stacklevel=1)
    return [name.removesuffix(file) + _as_name(path) for path in agents]


def _is_agent(path: Path) -> bool:
    exported = path.suffix == ".safetensors" and path.name != CHECKPOINT_FILE
    return exported or (path / AGENT_FILE).is_file()


def _as_name(path: Path) -> str:
    """A run that is called `greedy` must not turn into that player."""
    return str(path) if last_file(str(path)) else f".{os.sep}{path}"
