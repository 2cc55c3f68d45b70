"""config.yaml and result.json, in which a run says what it was given and what came of it."""

import json
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from agents.runtime.formats import too_new
from agents.training.config import TrainConfig
from agents.training.metrics import METRICS_FILE, holds_metrics
from scopa_env.files import write_atomically

CONFIG_FILE, RESULT_FILE = "config.yaml", "result.json"
# Of result.json and metrics.csv.
FORMAT = 1
# A config may hold only settings, so its format stands in a comment. Format 1 has no `stages`, and
# may hold settings that did nothing.
CONFIG_FORMAT = 2


def complete(config: TrainConfig) -> dict[str, Any]:
    """Every setting, with the values that a later release might choose otherwise filled in."""
    return config.without_idle().stored() | config.budget | {"features": config.feature_version}


def write_config(folder: Path, settings: Mapping[str, Any], under_torchrun: int = 1) -> None:
    launcher = f"torchrun --nproc-per-node={under_torchrun} --no-python " * (under_torchrun > 1)
    command = f"{launcher}scopa-train --config-name THIS_FILE out=NEW"
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    header = f"# A run, format {CONFIG_FORMAT}. Run it again: {command}"
    write_atomically(folder / CONFIG_FILE, f"{header}\n{text}")


def format_of_config(text: bytes) -> int | None:
    stated = re.search(rb"# A run, format (\d{1,9})", text)
    return int(stated[1]) if stated else None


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
    if (stated := format_of_config(raw) or 0) > CONFIG_FORMAT:
        raise too_new(folder / CONFIG_FILE, "format", stated, CONFIG_FORMAT)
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
