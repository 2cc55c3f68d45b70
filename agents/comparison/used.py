"""A run is known by what it really used. What was typed may have meant several things."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agents.networks.agent import AGENT_FILE
from agents.players.levels import LEVELS
from agents.players.outside.code import digest_of
from agents.runtime.migrations import first_levels, stored_levels
from agents.runtime.settings import dotted
from agents.training.config import PAST, ROLES, SELF, TrainConfig, weights_in
from agents.training.run_files import complete
from scopa_env import HOUSE_RULES, Rules
from scopa_env.players import PlayerName

_PATHS = ("init", "imitation.records")


@dataclass(frozen=True)
class Used:
    settings: dict[str, Any]  # by dotted keys, with the device and the threads that were chosen
    # For the keys that name players, files or code: what they meant, apart from the spelling and
    # the paths; and the hash of what was read, if the run noted it.
    meanings: dict[str, object]
    hashes: dict[str, str]
    processor: str | None
    release: str | None

    @classmethod
    def of(
        cls, config: TrainConfig, header: Mapping[str, Any], result: Mapping[str, Any] | None
    ) -> Self:
        """`header` is that of its checkpoint, or its agent's origin."""
        settings, result = settings_of(config), result or {}
        hardware = (header.get("machine") or result).get("hardware")
        if hardware:
            settings["device"] = hardware["device"]
            settings["threads"] = hardware["processes"] * hardware["threads"]
        named = {key: names for key, names in config.named_players().items() if names}
        inputs = header.get("inputs") or result.get("inputs")
        noted, sources = bool(inputs), header.get("opponent_weights", [])
        if sources and not noted:
            # Before release 0.3.0, the hashes of all the players and records were in one list.
            keys = [*named, *["imitation.records"] * bool(config.imitation.records)]
            inputs = {key: [digest_of(sources)] for key in keys or ["algorithm"]}
        hashes = {
            key: "+".join(part[:8] for part in parts) for key, parts in (inputs or {}).items()
        }

        levels = stored_levels(header.get("levels")) if "progress" in header else None
        levels = first_levels(LEVELS) if levels is None and "progress" in header else levels
        meanings: dict[str, object] = {key: "a file" for key in _PATHS if key in hashes}
        for key in named:
            # An old list of several hashes does not say which file is which.
            known = key in hashes and (noted or len(sources) == 1)
            shares = config.shares(key).items()
            meanings[key] = sorted(
                (_meaning(name, levels or {}, known), share) for name, share in shares
            )
        processor = hardware and f"{hardware['processor']} {hardware['device']}"
        return cls(
            settings, meanings, hashes, processor, result.get("versions", {}).get("scopa_env")
        )


def _meaning(name: str, levels: dict[str, str], hashed: bool) -> str:
    """Without a hash, only its path can tell one file from another."""
    if name in (SELF, PAST):
        return name
    members = PlayerName.parse(name).with_levels(levels).members
    return repr([(member.recipe, "" if hashed else member.file) for member in members])


def settings_of(config: TrainConfig) -> dict[str, Any]:
    """With one way to write what has several."""
    preset = Rules(config.game)
    usual = {key: rule for key in HOUSE_RULES if isinstance(rule := getattr(preset, key), int)}
    settings = complete(config) | {"rules": usual | config.rules}
    for role in ROLES:
        members = [name for name, weight in weights_in(getattr(config, role)).items() if weight]
        settings[role] = members[0] if len(members) == 1 else settings[role]
    if config.init:
        path = Path(config.init)
        settings["init"] = str(path.parent if path.name == AGENT_FILE else path)
    # Snapshots change what is learned only if they cut iterations short.
    games = settings[config.section].get("games", math.inf)
    if not config.deals or config.deals // max(config.snapshots, 1) >= min(games, config.deals):
        settings["snapshots"] = 0
    # With a budget of deals, another machine changes no more than another seed would.
    timed = any(config.during(stage).deals is None for stage in (*config.stages, None))
    settings["stages"] = [
        stage.model_dump(exclude_none=True, exclude=set() if timed else {"device", "threads"})
        for stage in (config.stages if timed else config.changes_of_budget())
    ]
    return dict(dotted(settings))
