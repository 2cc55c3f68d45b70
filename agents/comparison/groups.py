"""Runs that differ only by their seeds belong together."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.comparison.runs import Run
from agents.training.description import complete

# These change nothing that is learned.
_BOOKKEEPING = ("seed", "checkpoint_seconds", "evaluations", "evaluation_deals", "snapshots")
# These change only how fast.
_MACHINE = ("threads", "device")


@dataclass(frozen=True)
class Group:
    settings: dict[str, Any]  # those that differ between groups
    runs: list[Run]  # one for each seed
    repeats: list[Run]  # of those seeds, so they are no new evidence

    @property
    def name(self) -> str:
        """A budget of the other kind goes without saying."""
        named = {
            k: v for k, v in self.settings.items() if v is not None or k not in ("minutes", "deals")
        }
        return ", ".join(f"{key}={as_typed(value)}" for key, value in named.items()) or "all runs"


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


def settings_of(run: Run) -> dict[str, Any]:
    config, pools = run.config, {"opponent": "self", "partner": "self"}
    settings = dict(_dotted(complete(config)))
    return settings | {role: settings[role] or default for role, default in pools.items()}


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
    settings = [settings_of(run) for run in runs]
    prefixes = tuple(f"{key}." for key in (*ignored, *_BOOKKEEPING))
    keys = [key for key in _differing(runs, settings) if not f"{key}.".startswith(prefixes)]
    groups = _by([key for key in keys if key not in _MACHINE], runs, settings)
    # The machine counts where the budget is time, and where it alone tells some runs apart.
    if any(run.config.deals is None for run in runs) or any(group.repeats for group in groups):
        return _by(keys, runs, settings)
    return groups


def _by(keys: list[str], runs: Sequence[Run], settings: Sequence[Mapping[str, Any]]) -> list[Group]:
    alike: dict[str, tuple[dict[str, Any], list[Run]]] = {}
    for run, one in zip(runs, settings, strict=True):
        own = {key: one[key] for key in keys if key in one}
        own |= {key: None for key in keys if key.startswith("rules.") and key not in one}
        alike.setdefault(json.dumps(own, sort_keys=True), (own, []))[1].append(run)
    groups = []
    for own, members in alike.values():
        best: dict[int, Run] = {}
        for run in sorted(members, key=lambda one: not one.finished):
            best.setdefault(run.config.seed, run)
        kept = [run for run in members if best[run.config.seed] is run]
        groups.append(
            Group(own, kept, [run for run in members if best[run.config.seed] is not run])
        )
    return groups
