"""The shipped networks, and the levels as release 0.1.0 had them."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.neural.player import NetworkPlayer, load_file
from agents.neural.scoring import ScoringPlayer
from agents.search.lookahead import Search
from agents.search.model import Model
from agents.search.player_model import PlayerModel
from agents.search.searcher import Searcher
from agents.search.stakes import Stakes, stakes_of
from scopa_env import GAMES, InputError, Rules, View
from scopa_env.engine.rules.bits import CARDS
from scopa_env.internal import count_argument, load_single, refuse_argument

WEIGHTS = Path(__file__).parent / "weights"
LEVELS = ("easy", "medium", "hard_net", "hard", "master")
MAX_WORLDS = 100_000


class Hard(Searcher):
    batch_size = 64

    def __init__(self, model: Model, search: Search | None = None) -> None:
        super().__init__(model, _fitted(search or Search(), model))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model" not in state:  # In release 0.1.0, it was a network's player itself.
            own = {key: state[key] for key in state.keys() & {"search", "_seed", "_rolls", "_plan"}}
            state = own | {"model": NetworkPlayer(state["agent"])}
        vars(self).update(state)

    @property
    def weights_hash(self) -> str | None:
        model = self.model.player if isinstance(self.model, PlayerModel) else self.model
        return getattr(model, "weights_hash", None)


class Master(Hard):
    batch_size = 2

    def _stakes(self, view: View) -> Stakes:
        return stakes_of(view, self.model.match_odds)


def master_search(rules: Rules) -> Search:
    """With cards still to be dealt, short looks into many worlds do best."""
    if rules.game == "scopa":
        return Search(solved_worlds=768, rolled_worlds=384, horizon=4, rolled_prior=0.02)
    return Search(solved_worlds=256, rolled_worlds=64)


def _fitted(search: Search, model: Model) -> Search:
    if not isinstance(model, ScoringPlayer):
        # Its probabilities may rank none of the moves that it would not make.
        return replace(search, candidates=CARDS)
    # A head that no loss has shaped answers with noise, so the search does without it.
    untrained = model.agent.untrained
    if search.trust and "belief" in untrained:
        search = replace(search, trust=0.0)
        _warn(untrained["belief"], "it deals the unseen cards uniformly")
    if search.rolled_worlds and (setting := untrained.get("critic") or untrained.get("oracle")):
        search = replace(search, horizon=CARDS)
        _warn(setting, "it plays each world to the endgame, which is slower")
    return search


def _warn(setting: str, instead: str) -> None:
    warnings.warn(
        f"This agent was trained with {setting}, so a head that the search would ask is "
        f"untrained. Instead, {instead}. Train without that setting for the full search.",
        stacklevel=2,
    )


def has_usual_sizes(rules: Rules) -> bool:
    usual, sizes = Rules(rules.game), ("seats", "hand_size", "table_size", "pack")
    return all(getattr(rules, size) == getattr(usual, size) for size in sizes)


def shipped(level: str, rules: Rules) -> ScoringPlayer:
    if rules.game not in GAMES:
        raise InputError(
            f"The shipped levels play {', '.join(GAMES)}, and not {rules.game}. Name nash, a "
            "baseline, an agent that you trained for it, or a search such as master:expert."
        )
    return load_file(str(WEIGHTS / rules.game / f"{level}.safetensors"), rules)


def _model(name: str | None, rules: Rules) -> Model:
    player = load_single(name, rules) if name else shipped("hard", rules)
    return player if isinstance(player, Model) else PlayerModel(player)


def load_easy(argument: str | None, rules: Rules) -> ScoringPlayer:
    refuse_argument("easy", argument)
    return shipped("easy", rules)


def load_medium(argument: str | None, rules: Rules) -> ScoringPlayer:
    refuse_argument("medium", argument)
    return shipped("medium", rules)


def load_hard_net(argument: str | None, rules: Rules) -> ScoringPlayer:
    refuse_argument("hard_net", argument)
    return shipped("hard", rules)


def load_hard(name: str | None, rules: Rules) -> Hard:
    """hard, or hard:PLAYER."""
    return Hard(_model(name, rules))


def split_count(argument: str | None) -> tuple[str, str]:
    """The N and the player of "N:PLAYER". Either may be missing."""
    number, _, name = (argument or "").partition(":")
    return (
        (number, name) if number.lstrip("-").replace(".", "", 1).isdigit() else ("", argument or "")
    )


def load_master(argument: str | None, rules: Rules) -> Master:
    """master, master:N, master:PLAYER or master:N:PLAYER."""
    number, name = split_count(argument)
    search = master_search(rules)
    worlds = count_argument("master", number or None, search.rolled_worlds, MAX_WORLDS)
    solved = -(-search.solved_worlds * worlds // search.rolled_worlds)
    return Master(_model(name, rules), replace(search, rolled_worlds=worlds, solved_worlds=solved))
