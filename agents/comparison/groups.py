"""Runs that differ only by their seeds belong together."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.comparison.runs import Run
from agents.neural.agent import AGENT_FILE
from agents.training.config import TrainConfig
from agents.training.description import complete
from agents.training.pools import ROLES, weights_in
from scopa_env import Rules
from scopa_env.internal import HOUSE_RULES

# These change nothing that is learned.
_BOOKKEEPING = ("seed", "checkpoint_seconds", "evaluations", "evaluation_deals", "snapshots")
# These change only how fast.
_MACHINE = ("threads", "device")
# With more keys than this, a name lists only those that are not at their defaults.
_MOST_IN_FULL = 2


@dataclass(frozen=True)
class Group:
    name: str
    settings: dict[str, Any]  # those that differ between groups
    runs: list[Run]  # one for each seed
    repeats: list[Run]  # of those seeds, so they are no new evidence


def as_typed(value: Any) -> str:
    """Much as on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def settings_of(config: TrainConfig) -> dict[str, Any]:
    """With one way to write what has several."""
    preset = Rules(config.game)
    usual = {key: one for key in HOUSE_RULES if isinstance(one := getattr(preset, key), int)}
    settings = complete(config) | {"rules": usual | config.rules}
    for role in ROLES:
        members = [name for name, weight in weights_in(getattr(config, role)).items() if weight]
        settings[role] = members[0] if len(members) == 1 else settings[role]
    if config.init:
        path = Path(config.init)
        settings["init"] = str(path.parent if path.name == AGENT_FILE else path)
    return dict(_dotted(settings))


def _name(own: Mapping[str, Any], config: TrainConfig, short: bool) -> str:
    plain = TrainConfig.parse({"game": config.game, "algorithm": config.algorithm})
    usual = settings_of(plain) | {"algorithm": TrainConfig().algorithm} if short else {}
    # A budget of the other kind goes without saying.
    named = [
        f"{key}={as_typed(value)}"
        for key, value in own.items()
        if (key, value) not in usual.items() and not (value is None and key in config.rivals)
    ]
    return ", ".join(named) or ("defaults" if own else "all runs")


def _differing(runs: Sequence[Run], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """An algorithm's own keys count only between the runs that have them."""
    keys = []
    for key in {key: None for one in settings for key in one}:
        section = key.partition(".")[0]
        own = [
            one for run, one in zip(runs, settings, strict=True) if run.config.section == section
        ]
        if len({json.dumps(one.get(key)) for one in own or settings}) > 1:
            keys.append(key)
    return keys


def grouped(runs: Sequence[Run], ignored: Collection[str]) -> list[Group]:
    """In the order of their first runs. Ignoring `network` ignores all its keys."""
    settings = [settings_of(run.config) for run in runs]
    prefixes = tuple(f"{key}." for key in (*ignored, *_BOOKKEEPING))
    keys = [key for key in _differing(runs, settings) if not f"{key}.".startswith(prefixes)]
    anywhere = _by([key for key in keys if key not in _MACHINE], runs, settings)
    by_machine = _by(keys, runs, settings)
    # The machine counts where the budget is time, and where it alone tells some runs apart.
    timed = any(run.config.deals is None for run in runs)
    return by_machine if timed or _repeats(by_machine) < _repeats(anywhere) else anywhere


def _repeats(groups: list[Group]) -> int:
    return sum(len(group.repeats) for group in groups)


def _by(keys: list[str], runs: Sequence[Run], settings: Sequence[Mapping[str, Any]]) -> list[Group]:
    alike: dict[str, tuple[dict[str, Any], list[Run]]] = {}
    for run, one in zip(runs, settings, strict=True):
        own = {key: one[key] for key in keys if key in one}
        alike.setdefault(json.dumps(own, sort_keys=True), (own, []))[1].append(run)
    groups = []
    for own, members in alike.values():
        best: dict[int, Run] = {}
        for run in sorted(members, key=lambda one: not one.finished):
            best.setdefault(run.config.seed, run)
        kept = [run for run in members if best[run.config.seed] is run]
        repeats = [run for run in members if best[run.config.seed] is not run]
        name = _name(own, members[0].config, short=len(keys) > _MOST_IN_FULL)
        groups.append(Group(name, own, kept, repeats))
    return groups
