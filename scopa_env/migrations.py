"""Opens the pickles of releases 0.1.0 and 0.2.0, which name modules and attributes that are gone.

Later pickles need none of this: see `pickling`. Python imports whatever module a pickle names, so a
finder makes each old module, with nothing in it but the classes that stored pickles ask for.
"""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from scopa_env.engine.rules.bits import ALL, CARDS
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.game.rules import Rules

State = dict[str, Any]
# By old module, each class's name there and where it is now.
OldClasses = Mapping[str, Mapping[str, str]]


def _in(module: str, names: str) -> dict[str, str]:
    return {name: f"{module}.{name}" for name in names.split()}


_OLD_CLASSES: OldClasses = {
    "scopa_env.aec": _in("scopa_env.envs.aec", "ScopaEnv"),
    "scopa_env.batched": _in("scopa_env.envs.batch", "Batch Step"),
    "scopa_env.cards": _in("scopa_env", "Card Move Play"),
    "scopa_env.game.views": _in("scopa_env", "Views"),
    "scopa_env.moves": _in("scopa_env", "Moves"),
    "scopa_env.options": _in("scopa_env.envs.options", "Options"),
    "scopa_env.parallel": _in("scopa_env.envs.parallel", "ParallelEnv"),
    "scopa_env.players.policy": _in("scopa_env", "PolicyPlayer"),
    "scopa_env.policy": _in("scopa_env", "PolicyPlayer"),
    "scopa_env.records": _in("scopa_env", "DealRecord Record"),
    "scopa_env.rendering": _in("scopa_env.envs.screen", "Screen"),
    "scopa_env.rules": _in("scopa_env", "Rules"),
    "scopa_env.seated": _in("scopa_env.envs.seated", "Seated"),
    "scopa_env.single": _in("scopa_env.envs.single", "SingleEnv"),
    "scopa_env.vector": _in("scopa_env.envs.vector", "VectorEnv"),
    "scopa_env.view": _in("scopa_env", "Position View Views"),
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
    sys.meta_path.append(_OldModules(classes))


def _records(old: Games) -> Games:
    """Release 0.1.0 had only the full pack."""
    games = np.zeros(old.shape, GAME)
    games[list(old.dtype.names)] = old
    if "pack" not in old.dtype.names:
        games["pack"], games["_deck_size"] = ALL, CARDS
        games["_deal_length"] = CARDS - games["table_size"]
    return games


def _views(state: State) -> State:
    games = _records(state["_games"])
    return {"raw": games, "rules": state["rules"], "_seats": np.array(games["seat"])}


# By a class's public name: its attributes today, from those in an old pickle.
UPGRADES: dict[str, Callable[[State], State]] = {
    "scopa_env.Rules": lambda state: vars(Rules(**state)),
    "scopa_env.Position": lambda state: state | {"_games": _records(state["_games"])},
    "scopa_env.View": lambda state: state | {"_games": _records(state["_games"])},
    "scopa_env.Views": _views,
}


def upgrade(thing: Any, state: State) -> None:
    """Give an object, which an old pickle has just made, its attributes."""
    if thing.public_name.startswith("agents."):
        pkgutil.resolve_name("agents.old_pickles")  # It adds its own upgrades.
    state = vars(thing) | state
    vars(thing).clear()
    vars(thing).update(UPGRADES.get(thing.public_name, dict)(state))
