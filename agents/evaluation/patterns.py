"""One name for many players: a glob, or a run's snapshots."""

import os
import warnings
from pathlib import Path
from typing import Any

from agents.networks.agent import AGENT_FILE, is_outdated
from agents.runtime.folders import SNAPSHOTS, in_natural_order, is_glob, matching
from agents.runtime.formats import CHECKPOINT_FILE
from agents.runtime.settings import user_path
from scopa_env import InputError
from scopa_env.players import PlayerName


def expanded(player: Any) -> list[Any]:
    """The players that a name stands for. What comes before the path stays, as in sample:runs/*."""
    name = os.fspath(player).strip() if isinstance(player, str | os.PathLike) else ""
    if not (name and (file := PlayerName.parse(name).file)):
        return [player]
    path = user_path(file)
    if is_glob(file):
        found, way_out = matching(file), "Check the pattern, and the folder that you are in."
    elif os.path.isdir(path) and not _agent_in(path):  # noqa: PTH112 (never raises)
        found = [path]
        way_out = f"Let the run finish, or for the runs inside, give {Path(file, '*')}."
    elif path.name == SNAPSHOTS and not os.path.lexists(path):
        found, way_out = [], "Train with snapshots=N."
    else:
        return [player]
    runs = {match: match.parent if match.name == AGENT_FILE else match for match in found}
    for run in filter(is_outdated, dict.fromkeys(runs.values())):
        warnings.warn(f"{run} is being extended, and is left out.", stacklevel=1)
        found = [match for match in found if runs[match] != run]
    agents: dict[Path, Path] = {}
    for match in found:
        for one in in_natural_order(match.glob("*")) if _holds_snapshots(match) else [match]:
            if agent := _agent_in(one):
                agents.setdefault(agent.resolve(), one)  # ** matches both a run and its file.
    if not agents:
        raise InputError(f"{file} matches no agent. {way_out}")
    for match in found:
        if (match / CHECKPOINT_FILE).is_file() and not _agent_in(match):
            warnings.warn(f"{match} has no agent yet, and is left out.", stacklevel=1)
    return [name.removesuffix(file) + PlayerName.parse(one).text for one in agents.values()]


def _agent_in(path: Path) -> Path | None:
    if (path / AGENT_FILE).is_file():
        return path / AGENT_FILE
    return path if path.suffix == ".safetensors" and path.name != CHECKPOINT_FILE else None


def _holds_snapshots(path: Path) -> bool:
    return path.name == SNAPSHOTS and not _agent_in(path)
