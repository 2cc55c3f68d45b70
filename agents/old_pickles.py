"""Turns the players in pickles of releases 0.1.0 and 0.2.0 into today's.

`scopa_env.migrations` explains how, and `runtime.migrations` lists the classes that they name.
"""

from dataclasses import replace
from functools import cache
from typing import Any

from agents.networks.architecture import Architecture
from agents.players import NetworkModel, NetworkPlayer
from agents.search import Model, Models, OpponentModel, PlayerModel, Preset, SearchPlayer
from agents.search.presets import HARD_1
from scopa_env.migrations import UPGRADES, State

_PRESET_NAMES = {
    "solved_worlds": "solver_worlds",
    "deep_worlds": "deep_solver_worlds",
    "play_from": "rollout_from",
    "played_worlds": "rollout_worlds",
    "listed_deals": "max_exact_worlds",
    "roll_from": "rollout_from",
    "rolled_worlds": "rollout_worlds",
    "casual": "greedy_share",
    "trust": "belief_trust",
    "unlikely": "min_move_probability",
    "solved_prior": "prior_weight",
    "rolled_prior": "rollout_prior_weight",
    "read_closely_from": "accurate_likelihood_from",
    "foresee_closely": "accurate_replies",
    "walkers": "mcmc_chains",
    "swaps": "mcmc_steps",
    "handover": "rollout_solve_from",
    "most_moves": "max_moves",
    "unlikely_reply": "min_reply_probability",
    "unlikely_move": "min_move_probability",
    "near_prior": "prior_weight",
    "far_prior": "rollout_prior_weight",
}


def _search_class(**settings: Any) -> type:
    """A class that was a kind of search. It makes a `SearchPlayer` that will get these settings."""

    def new(_: type) -> SearchPlayer:
        player = object.__new__(SearchPlayer)
        vars(player)["settings"] = settings
        return player

    return type("OldSearch", (), {"__new__": new})


Hard, Master = _search_class(), _search_class(for_match=True, batch_size=2)


def _generator(state: State) -> State:
    return {key: state[key] for key in state.keys() & {"_seed", "_rolls", "_plan"}}


def _search_player(state: State) -> State:
    @cache
    def model(old: Any) -> Model:
        """A network's player was its own model, and a sparse one added in 16 bits."""
        return NetworkModel.of(old.agent, wraps=True) if isinstance(old, NetworkPlayer) else old

    def styles(old: Any) -> tuple[OpponentModel, ...]:
        return tuple(
            OpponentModel(model(s.model), s.prior, s.temperature, s.slips, model(s.reader))
            for s in old
        )

    old = vars(state.get("plan") or state["search"])
    settings = {_PRESET_NAMES.get(name, name): old[name] for name in old} | state["settings"]
    if "plan" in state:
        parts, preset = state["models"], Preset(**settings)
        models = Models(
            model(parts.prior), model(parts.quick), styles(parts.opponents), styles(parts.partner)
        )
    else:
        if not settings["rollout_worlds"]:
            settings |= {"rollout_from": 0, "rollout_worlds": HARD_1.rollout_worlds, "horizon": 0}
        # In release 0.1.0, it was a network's player itself.
        prior = model(state["model"]) if "model" in state else NetworkModel.of(state["agent"])
        models, preset = Models(prior), replace(HARD_1, **settings)
    return vars(SearchPlayer(models, preset)) | _generator(state)


UPGRADES.update(
    {
        "agents.players.Agent": lambda state: (
            state | {"architecture": Architecture.of_stored(vars(state["architecture"]))}
        ),
        "agents.players.NetworkPlayer": lambda state: (
            vars(NetworkPlayer(state["agent"], state.get("samples"))) | _generator(state)
        ),
        "agents.search.PlayerModel": lambda state: vars(
            PlayerModel(state["player"], state["doubt"])
        ),
        "agents.search.SearchPlayer": _search_player,
    }
)
