"""Groups the runs that differ only by their seeds, and names each group by its settings."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.comparison.runs import Run, UsedSettings, settings_of
from agents.training.config import ALGORITHMS, OPTIONS, TrainConfig

# These change nothing that is learned.
_BOOKKEEPING = ("seed", "checkpoint_seconds", "evaluations", "evaluation_deals")
# These change only how fast it is learned.
_MACHINE = ("threads", "device")
# Each of these takes the place of the dense network.
_NETWORKS = ("network.custom", "network.tokens", "network.sparse")
# With more keys than this, a name lists only those that are not at their defaults.
_MOST_IN_FULL = 2


@dataclass(frozen=True)
class Group:
    """Runs that differ only by their seeds.

    Attributes:
        name: Made from its settings.
        settings: Its values of the settings that differ between groups.
        runs: The finished runs, one for each seed.
        unfinished: The runs that have not finished.
        repeats: Finished runs that repeat a seed, and so are no new evidence.
    """

    name: str
    settings: dict[str, Any]
    runs: list[Run]
    unfinished: list[Run]
    repeats: list[Run]


def as_typed(value: object) -> str:
    """A setting's value, written much as on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_typed(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)


def _as_shown(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Each run's settings, in which two values are equal if and only if they meant the same."""
    shown = [dict(run.used.settings) for run in runs]
    for key in {key for run in runs for key in (*run.used.meanings, *run.used.hashes)}:
        meant = [
            repr((run.used.meanings.get(key, own.get(key)), run.used.hashes.get(key)))
            for run, own in zip(runs, shown, strict=True)
        ]
        first: dict[str, UsedSettings] = {}
        for meaning, run in zip(meant, runs, strict=True):
            first.setdefault(meaning, run.used)
        spellings = Counter(as_typed(used.settings.get(key)) for used in first.values())
        for meaning, own in zip(meant, shown, strict=True):
            used = first[meaning]
            if key in own:
                own[key] = used.settings.get(key)
                if spellings[spelling := as_typed(own[key])] > 1:
                    mark = used.hashes.get(key) or f"no hash, {[*first].index(meaning) + 1}"
                    own[key] = f"{spelling} ({mark})"
    return shown


def _name(own: Mapping[str, Any], config: TrainConfig, short: bool) -> str:
    """A group's name from its settings. A `short` one lists only those not at their defaults."""
    plain = TrainConfig(game=config.game).model_copy(
        update=config.model_dump(include={"algorithm", "extends"})
    )
    usual = settings_of(plain) | {"algorithm": TrainConfig().algorithm} if short else {"stages": []}
    # Of the kinds of network, only its own is named.
    if other_kinds := [key for key in _NETWORKS if key in own and not own[key]]:
        is_dense = not (config.network.sparse or config.network.needs_torch)
        own = {key: value for key, value in own.items() if key not in other_kinds}
        own = {"network": "dense"} | own if is_dense else own
    # A budget of the other kind goes without saying.
    named = [
        f"{key}={as_typed(value)}"
        for key, value in own.items()
        if (key, value) not in usual.items() and not (value is None and key in config.rivals)
    ]
    return ", ".join(named) or ("defaults" if own else "all runs")


def _differing(runs: Sequence[Run], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys whose values differ. An algorithm's own keys count only among its runs."""
    keys = []
    for key in {key: None for shown in settings for key in shown}:
        section = key.partition(".")[0]
        own = [
            shown
            for run, shown in zip(runs, settings, strict=True)
            if section in (*ALGORITHMS, OPTIONS) and section not in run.config.other_sections
        ]
        if len({json.dumps(shown.get(key)) for shown in own or settings}) > 1:
            keys.append(key)
    return keys


def grouped(runs: Sequence[Run], ignored: Collection[str]) -> list[Group]:
    """Group runs. Only finished runs make groups, and decide which settings differ.

    Args:
        runs: The runs.
        ignored: Settings not to group by. Ignoring "network" ignores all its keys.

    Returns:
        The groups, in the order of their first runs.
    """
    settings = _as_shown(runs)
    finished = [run for run in runs if run.finished]
    of_finished = [own for run, own in zip(runs, settings, strict=True) if run.finished]
    prefixes = tuple(f"{key}." for key in (*ignored, *_BOOKKEEPING))
    keys = [key for key in _differing(runs, settings) if not f"{key}.".startswith(prefixes)]
    named = set(_differing(finished, of_finished))
    anywhere = _grouped_by([key for key in keys if key not in _MACHINE], named, runs, settings)
    by_machine = _grouped_by(keys, named, runs, settings)
    # The machine counts where the budget is time, and where it alone tells some runs apart.
    timed = any(run.config.deals is None for run in finished)
    return by_machine if timed or _repeats(by_machine) < _repeats(anywhere) else anywhere


def _repeats(groups: list[Group]) -> int:
    return sum(len(group.repeats) for group in groups)


def _grouped_by(
    keys: list[str], named: set[str], runs: Sequence[Run], settings: Sequence[Mapping[str, Any]]
) -> list[Group]:
    """Group runs by these keys. Only the `named` ones appear in a group's name and settings."""
    alike: dict[str, tuple[dict[str, Any], list[Run]]] = {}
    for run, all_settings in zip(runs, settings, strict=True):
        own = {key: all_settings[key] for key in keys if key in all_settings}
        alike.setdefault(json.dumps(own, sort_keys=True), (own, []))[1].append(run)
    groups = []
    for own, members in alike.values():
        by_seed: dict[int, Run] = {}
        unfinished, repeats = [], []
        for run in members:
            if not run.finished:
                unfinished.append(run)
            elif by_seed.setdefault(run.config.seed, run) is not run:
                repeats.append(run)
        if by_seed:
            own = {key: value for key, value in own.items() if key in named}
            name = _name(own, members[0].config, short=len(named & {*keys}) > _MOST_IN_FULL)
            groups.append(Group(name, own, [*by_seed.values()], unfinished, repeats))
    return groups
