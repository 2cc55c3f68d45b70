"""Opens the pickles of releases 0.1.0 and 0.2.0, which name modules and attributes that are gone.

Later pickles need none of this: see `pickling`. Python imports whatever module a pickle names, so a
finder makes each old module, with nothing in it but the classes that stored pickles ask for.
"""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from scopa_env.engine.rules.bits import ALL, CARDS
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.game.batches import Views
from scopa_env.game.position import Position, View
from scopa_env.game.rules import Rules
from scopa_env.game.snapshot import as_columns
from scopa_env.pickling import Data

State = dict[str, Any]
# By old module, each class's name there and where it is now.
OldClasses = Mapping[str, Mapping[str, str]]


def _public(names: str) -> dict[str, str]:
    return {name: f"scopa_env.{name}" for name in names.split()}


class Part:
    """Stands in for an object of a class that is gone. Its owner's upgrade reads its attributes."""

    def __setstate__(self, state: State) -> None:
        vars(self).update(state.get("__dict__", state))  # Pydantic nests them.


def parts(names: str) -> dict[str, str]:
    """Entries of an `OldClasses` table for classes that are gone."""
    return dict.fromkeys(names.split(), "scopa_env.migrations.Part")


_OLD_CLASSES: OldClasses = {
    # Release 0.1.0. Saved Gymnasium and Minari specs name `single` and `vector` too.
    "scopa_env.aec": {"ScopaEnv": "scopa_env.env"},
    "scopa_env.batched": {"Batch": "scopa_env.batch"} | _public("Step"),
    "scopa_env.cards": _public("Card Move Play"),
    "scopa_env.moves": _public("Moves"),
    "scopa_env.options": parts("Options"),
    "scopa_env.parallel": {"ParallelEnv": "scopa_env.parallel_env"},
    "scopa_env.policy": _public("PolicyPlayer"),
    "scopa_env.records": _public("DealRecord Record"),
    "scopa_env.rendering": parts("Screen"),
    "scopa_env.rules": _public("Rules"),
    "scopa_env.seated": parts("Seated"),
    "scopa_env.single": _public("SingleEnv"),
    "scopa_env.vector": _public("VectorEnv"),
    "scopa_env.view": _public("Position View Views"),
    # Release 0.2.0.
    "scopa_env.envs.generators": parts("Generators"),
    "scopa_env.envs.lineup": parts("Entry Lineup _Offer"),
    "scopa_env.envs.options": parts("Options"),
    "scopa_env.envs.parallel": {"ParallelEnv": "scopa_env.parallel_env"},
    "scopa_env.game.views": _public("Views"),
    "scopa_env.pictures.window": parts("Window"),
    "scopa_env.players.policy": _public("PolicyPlayer"),
}


class _OldModules(MetaPathFinder, Loader):
    """Python asks this only for a module that it cannot find on disk."""

    def __init__(self, classes: OldClasses) -> None:
        self._classes = classes

    def find_spec(self, fullname: str, *_: object, **__: object) -> ModuleSpec | None:
        is_package = any(module.startswith(f"{fullname}.") for module in self._classes)
        if fullname in self._classes or (is_package and "." in fullname):
            return ModuleSpec(fullname, self, is_package=is_package)
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, home in self._classes.get(module.__name__, {}).items():
            setattr(module, name, pkgutil.resolve_name(home))


def find_old_modules(classes: OldClasses = _OLD_CLASSES) -> None:
    """Let Python import these old modules."""
    sys.meta_path.append(_OldModules(classes))


def _records(old: Games) -> Games:
    """Release 0.1.0 had only the full pack."""
    games = np.zeros(old.shape, GAME)
    games[list(old.dtype.names)] = old
    if "pack" not in old.dtype.names:
        games["pack"], games["_deck_size"] = ALL, CARDS
        games["_deal_length"] = CARDS - games["table_size"]
    return games


def _snapshot(kind: Callable[..., object], state: State) -> State:
    seat = [state["seat"]] if "seat" in state else []
    return vars(kind(_records(state["_games"]), state["rules"], *seat))


# By a class's public name: its attributes today, from those in an old pickle.
UPGRADES: dict[str, Callable[[State], State]] = {
    "scopa_env.Rules": lambda state: vars(Rules(**state)),
    "scopa_env.Position": partial(_snapshot, Position),
    "scopa_env.View": partial(_snapshot, View),
    "scopa_env.Views": partial(_snapshot, Views),
}


def upgrade(thing: Any, state: State) -> None:
    """Give an object, which an old pickle has just made, its attributes."""
    if thing.public_name.startswith("agents."):
        pkgutil.resolve_name("agents.old_pickles")  # It adds its own upgrades.
    state = vars(thing) | state
    vars(thing).clear()
    vars(thing).update(UPGRADES.get(thing.public_name, dict)(state))


def environment_data(state: State) -> Data:
    """Version 1 of an environment's data, from its attributes in an old pickle."""
    rest = dict(state)
    if "aec" in rest:  # The parallel environment. The one inside has these two.
        return {"attributes": {key: rest[key] for key in rest.keys() - {"metadata", "render_mode"}}}
    seated, screen = rest.pop("_seated", None), vars(rest.pop("_screen"))
    options = vars(rest.pop("_options") if seated is None else seated.options)
    keywords = {name: options[name] for name in ("episode", "reward", "illegal", "history")}
    keywords |= {
        "game": rest.pop("rules"),
        "render_mode": screen["mode"],
        "render_seat": screen["_seat"],
    }
    if seated is not None:
        games = _seated(vars(seated)) | {"legal": rest.pop("_legal", False)}
        keywords["flat"] = rest.pop("_flat")
    else:
        games = {"games": as_columns(_records(rest.pop("_games")))}
        games |= {"started": rest.pop("_started"), "warned": rest.pop("_warned")}
        games |= {"infos": rest.pop("_infos", None), "seeded": rest.pop("_seeded", True)}
    if "_threads" in rest:  # a batch
        keywords |= {"size": len(state["_games"]), "threads": rest.pop("_threads")}
        keywords |= {"copy": rest.pop("_reused") is None, "domain": options["domain"]}
    if "num_envs" in rest:
        games |= {"metadata": rest.pop("metadata"), "by_game": rest.pop("_kept", {}), "steps": 0}
        keywords |= {
            "num_envs": rest["num_envs"],
            "autoreset_mode": games["metadata"]["autoreset_mode"],
        }
    return {"keywords": keywords, "state": games, "spaces": {}, "attributes": rest}


def _seated(old: State) -> Data:
    """The games and players of a Gymnasium environment."""
    data = {name: old[name] for name in ("seats", "illegal")}
    data |= {name: old[f"_{name}"] for name in ("ready", "warned", "seeded")}
    data |= {"games": as_columns(_records(old["games"]))}
    data |= {"occupants": old["_chairs"], "unpaid": old["_leads"]}
    if "lineup" not in old:
        return data | {"lineup": _first_lineup(old), "generators": {"seeds": {}, "states": {}}}
    lineup, generators = old["lineup"], old["_generators"]
    data["generators"] = {"seeds": generators._seeds, "states": generators._standings}
    data["lineup"] = {
        "seats": lineup.seats,
        "pools": lineup.pools,
        "players": {number: vars(entry) for number, entry in lineup.entries.items()},
        "given": {first: vars(pool) for first, pool in lineup._offers.items()},
        "issued": lineup._issued,
        "seed": lineup._seed,
    }
    return data


def _first_lineup(old: State) -> Data:
    """Release 0.1.0 had one pool of each role for all games."""
    pools, given = {}, {}
    players: dict[int, Data] = {}
    for role in ("opponent", "partner"):
        pool, first = old[f"_{role}s"], len(players)
        pools[role] = (first, len(pool)) if pool else 0
        if pool:
            given[first] = {"role": role, "given": list(pool), "members": tuple(pool)}
        for number, player in enumerate(pool, first):
            loaded = any(player is ours for ours in old["_loaded"])
            players[number] = {"player": player, "loaded": loaded, "label": (number, 1)}
    numbers = {"issued": len(players), "seed": None}
    return {"seats": old["_seat"], "pools": pools, "players": players, "given": given} | numbers
