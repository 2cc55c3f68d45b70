"""The plain files in which a run says what it was given and what came of it."""

import json
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from agents.jobs.formats import too_new
from agents.training.config import DEFAULT_MINUTES, TrainConfig
from agents.training.metrics import METRICS_FILE, holds_metrics
from scopa_env.internal import write_atomically

CONFIG_FILE, RESULT_FILE = "config.yaml", "result.json"
# Of all three files. A config may hold only settings, so there it stands in a comment.
FORMAT = 1
_HEADER = f"# A run, format {FORMAT}. Run it again: scopa-train --config-name THIS_FILE out=NEW\n"


def complete(config: TrainConfig) -> dict[str, Any]:
    """Every setting, with the values that a later release might choose otherwise filled in."""
    minutes = None if config.deals else config.minutes or DEFAULT_MINUTES
    return config.stored() | {"minutes": minutes, "features": config.feature_version}


def write_config(folder: Path, config: TrainConfig) -> None:
    text = yaml.safe_dump(complete(config), sort_keys=False, allow_unicode=True)
    write_atomically(folder / CONFIG_FILE, _HEADER + text)


def write_result(folder: Path, result: Mapping[str, Any]) -> None:
    text = json.dumps({"kind": "run", "format": FORMAT, **result}, indent=2)
    write_atomically(folder / RESULT_FILE, text + "\n")


def read_config(folder: Path) -> dict[str, Any] | None:
    """None, unless a run wrote the file. That is told by a rare key, as tools drop comments."""
    try:
        raw = (folder / CONFIG_FILE).read_bytes()
        settings = yaml.safe_load(raw)
    except (OSError, yaml.YAMLError, RecursionError):
        return None
    if (stated := re.search(rb"# A run, format (\d{1,9})", raw)) and int(stated[1]) > FORMAT:
        raise too_new(folder / CONFIG_FILE, "format", int(stated[1]), FORMAT)
    return settings if isinstance(settings, dict) and "past_selves" in settings else None


def read_result(folder: Path) -> dict[str, Any] | None:
    try:
        result: dict[str, Any] = json.loads((folder / RESULT_FILE).read_bytes())
        newer = result["format"] > FORMAT
        if result["kind"] != "run":
            return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
    if newer:
        raise too_new(folder / RESULT_FILE, "format", result["format"], FORMAT)
    return result


_IS_OURS: dict[str, Callable[[Path], object]] = {
    CONFIG_FILE: read_config,
    METRICS_FILE: holds_metrics,
    RESULT_FILE: read_result,
}


def written_by_a_run(folder: Path) -> tuple[str, ...]:
    return tuple(name for name, is_ours in _IS_OURS.items() if is_ours(folder))


def free_to_write(folder: Path) -> set[str]:
    """Release 0.1.0 wrote none of the files, so a user may keep others under their names."""
    taken = {name for name in _IS_OURS if os.path.lexists(folder / name)}
    taken -= set(written_by_a_run(folder))
    for name in sorted(taken):
        warnings.warn(
            f"{folder / name} is not a run's own file, so it is left as it is. "
            "To get the run's, move it away and resume.",
            stacklevel=1,
        )
    return _IS_OURS.keys() - taken
