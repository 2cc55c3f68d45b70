"""The settings of a new evaluation, or of one that is resumed and may take newcomers."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.journal import MANIFEST, read_manifest
from agents.evaluation.patterns import expanded
from agents.jobs.folders import refuse_if_used
from agents.jobs.resuming import refuse_missing_files, refuse_unnamed_code, same_but_for_files
from agents.jobs.settings import user_path
from agents.outside.python import name_of
from scopa_env import InputError
from scopa_env.internal import Levels, first_levels, numbered_levels

FILES = ("results.json", "results.csv", "report.html", MANIFEST, "outcomes", "records")
_LISTS = ("players", "against")
_FREE_ON_RESUME = {
    "workers", "time_limit", "start_limit", "deals", "matches", "records", "exploitability",
    "names", *_LISTS
}  # fmt: skip


@dataclass(frozen=True)
class Plan:
    config: EvaluateConfig
    # Both by an entrant's place: those given as objects, and what the folder says of the old ones.
    objects: dict[int, Any]
    stored: dict[int, dict[str, Any]]
    kept_levels: Levels  # a bare level stays what it was at the start

    @property
    def levels(self) -> Levels:
        named = [name for n, name in enumerate(self.config.entrants) if n not in self.objects]
        newest = numbered_levels(filter(None, [*named, self.config.agreement]))
        return {bare: self.kept_levels.get(bare, level) for bare, level in newest.items()}


def plan(settings: dict[str, Any]) -> Plan:
    lists = {key: _listed(settings[key]) for key in _LISTS if settings.get(key) is not None}
    if settings.get("resume") is not None:
        return _resumed(settings, lists)
    config = EvaluateConfig.parse(settings | _names_in(lists))
    refuse_if_used(config.out, FILES)
    return Plan(config, _objects_in(lists, config), {}, {})


def _listed(players: Any) -> list[Any]:
    given = players if isinstance(players, list | tuple | Iterator) else [players]
    return [one for player in given for one in expanded(player)]


def _names_in(lists: dict[str, list[Any]]) -> dict[str, list[str]]:
    return {key: list(map(name_of, players)) for key, players in lists.items()}


def _objects_in(lists: dict[str, list[Any]], config: EvaluateConfig) -> dict[int, Any]:
    return {
        place: player
        for key, first in zip(_LISTS, (0, len(config.players)), strict=True)
        for place, player in enumerate(lists.get(key, ()), first)
        if not isinstance(player, str | os.PathLike)
    }


def _resumed(settings: dict[str, Any], lists: dict[str, list[Any]]) -> Plan:
    stored, roster, levels = read_manifest(user_path(settings["resume"]))
    before = EvaluateConfig.parse(stored)
    if "against" in lists and not before.against:
        raise InputError(
            f"{settings['resume']} is a round robin, and resuming cannot change that. "
            "Drop against=, or start afresh in another folder."
        )
    orders = {key: _old_ones_first(getattr(before, key), lists[key], key) for key in lists}
    lists = {key: [lists[key][place] for place in order] for key, order in orders.items()}
    given = {key: one for key, one in settings.items() if key not in _LISTS} | _names_in(lists)
    moved = same_but_for_files([before.agreement], [given.get("agreement")])
    free = _FREE_ON_RESUME | ({"agreement"} if moved else set())
    config = EvaluateConfig.resumed(stored | {"names": None}, given, free)
    judges = [before.agreement] if before.agreement else []
    for key, names in (
        ("players", before.players),
        ("against", before.against),
        ("agreement", judges),
    ):
        refuse_unnamed_code(names or (), key, given)
        refuse_missing_files(names or (), key, given)
    if config.samples < before.samples or (config.matches is None) != (before.matches is None):
        unit = "deals" if before.matches is None else "matches"
        raise InputError(f"Resuming can keep or raise {unit}={before.samples}, and nothing else.")
    if len(roster) != len(before.entrants):
        raise InputError(f"{MANIFEST} in {config.resume} is damaged. Put the old file back.")

    # Newcomers among the players move the references down the list.
    old_references = range(len(config.players), len(config.entrants))[: len(before.against or ())]
    places = [*range(len(before.players)), *old_references]
    if "names" in given:
        config = _with_names_in_order(config, orders)
    elif before.names:
        config = _with_old_names(config, dict(zip(places, before.names, strict=False)))
    kept = first_levels([*before.entrants, *judges]) if levels is None else levels
    return Plan(config, _objects_in(lists, config), dict(zip(places, roster, strict=True)), kept)


def _with_names_in_order(config: EvaluateConfig, orders: dict[str, list[int]]) -> EvaluateConfig:
    """Labels came in the order that was typed, and follow their players to their places."""
    typed, count = config.names or [], len(config.players)
    names = [
        labels[place]
        for key, labels in zip(_LISTS, (typed[:count], typed[count:]), strict=True)
        for place in orders.get(key, range(len(labels)))
        if labels
    ]
    return config.model_copy(update={"names": names or None})


def _with_old_names(config: EvaluateConfig, kept: dict[int, str]) -> EvaluateConfig:
    """A newcomer goes by its own name."""
    labelled = config.players if max(kept) < len(config.players) else config.entrants
    names = [kept.get(place, name) for place, name in enumerate(labelled)]
    return EvaluateConfig.parse(config.model_dump() | {"names": names})


def _old_ones_first(old: list[str], players: list[Any], key: str) -> list[int]:
    """The places in `players` of the old ones in their old order, and then of the newcomers."""
    names: list[str | None] = list(map(name_of, players))
    if same_but_for_files(old, names[: len(old)]) and not set(old) <= set(names):
        return list(range(len(names)))
    order = []
    for name in old:
        if name not in names:
            raise InputError(
                f"This evaluation was started with {key}=[{','.join(old)}], and resuming cannot "
                f"change or drop {name}. List them all and then the newcomers, or start afresh "
                "elsewhere."
            )
        order.append(names.index(name))
        names[order[-1]] = None
    return order + [place for place, name in enumerate(names) if name is not None]
