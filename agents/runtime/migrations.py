"""What earlier releases stored in another form. `agents.old_pickles` upgrades the pickles."""

import re
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from scopa_env.players import Levels, PlayerName, numbered_levels

_PART, _NETWORK = "scopa_env.migrations.Part", "agents.players.NetworkPlayer"
_SEARCHES = {"Hard": "agents.old_pickles.Hard", "Master": "agents.old_pickles.Master"}
# By old module, each class that a pickle may name there, and what now takes its place.
OLD_CLASSES = {
    "agents.baselines": {"Expert": "agents.players.Expert", "Ismcts": "agents.players.Ismcts"},
    "agents.exact.tabular": {
        "Lookup": "agents.exact.strategies.Lookup",
        "TabularPlayer": "agents.exact.TabularPlayer",
    },
    "agents.levels": _SEARCHES,
    "agents.neural.agent": {"Agent": "agents.players.Agent"},
    "agents.neural.architecture": {"Architecture": _PART},
    "agents.neural.export": {"Agent": "agents.players.Agent"},
    "agents.neural.network": {"Network": _PART},
    "agents.neural.player": {"NetworkPlayer": _NETWORK},
    "agents.neural.sparse_player": {"SparsePlayer": _NETWORK},
    "agents.outside.faults": {"PlayerError": "agents.PlayerError"},
    "agents.outside.program": {"Program": "agents.players.outside.Program"},
    "agents.outside.python": {"_Adopted": "agents.players.outside.AdoptedPlayer"},
    "agents.planners": {"HardPlanner": _SEARCHES["Hard"], "MasterPlanner": _SEARCHES["Master"]},
    "agents.search.lookahead": {"Search": _PART},
    "agents.search.planning.plan": {"Models": _PART, "Plan": _PART},
    "agents.search.planning.styles": {"GreedyModel": "agents.search.GreedyModel", "Style": _PART},
    "agents.search.player_model": {"PlayerModel": "agents.search.PlayerModel"},
    "agents.search.players": _SEARCHES | {"Search": _PART},
    "agents.search.stakes": {"MatchOdds": _PART, "Stakes": _PART},
    "agents.training.actor_critic": {"ActorCritic": _PART},
    "agents.training.by_hand": {"ByHand": _PART},
    "agents.training.custom": {"TorchPlayer": _NETWORK},
}


def first_levels(names: Iterable[str]) -> Levels:
    """What these players' bare levels stood for in release 0.1.0, which stored no levels."""
    return {kind: f"{kind}@1" for kind in numbered_levels(names)}


def stored_levels(stored: object) -> Levels | None:
    """Levels from a file, which may name nothing but a number for each. Raises ValueError."""
    if stored is not None and not (
        isinstance(stored, dict)
        and all(
            re.fullmatch(rf"{re.escape(PlayerName.parse(name).kind)}@\d+", str(level))
            for name, level in stored.items()
        )
    ):
        raise ValueError("these are no levels")
    return stored


def with_sparse_tables(tensors: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """A checkpoint's tensors from before format 3, when sparse networks had their own optimiser.

    The weights are kept. That optimiser's moments fit no other, so the new one starts afresh.
    """
    if "model/policy.squares" not in tensors or "model/policy.exact" not in tensors:
        return tensors
    dropped = re.compile(r"model/\w+\.(rows|squares|steps)|(policy|critic)_adam/.*")
    return {
        name.replace(".exact", ".table.weight"): array
        for name, array in tensors.items()
        if not dropped.fullmatch(name)
    }
