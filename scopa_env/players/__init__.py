"""What a player is, the built-in ones, and players by name."""

from scopa_env.players.base import (
    BatchPlayer,
    NoDistribution,
    PickledPlayer,
    Player,
    PlayerLike,
    checked_belief,
    checked_probabilities,
    checked_values,
    instantiated,
    not_offered,
    values_in_order,
)
from scopa_env.players.built_in import GreedyPlayer, RandomPlayer
from scopa_env.players.combined import Mixture, Pair, no_partners
from scopa_env.players.loading import load, name_of, resolve
from scopa_env.players.names import Levels, PlayerName, numbered_levels
from scopa_env.players.policy_player import PolicyPlayer
from scopa_env.players.text_player import TextPlayer
from scopa_env.players.weights import is_list, listed_in, read_brackets, weighted

__all__ = [
    "BatchPlayer",
    "GreedyPlayer",
    "Levels",
    "Mixture",
    "NoDistribution",
    "Pair",
    "PickledPlayer",
    "Player",
    "PlayerLike",
    "PlayerName",
    "PolicyPlayer",
    "RandomPlayer",
    "TextPlayer",
    "checked_belief",
    "checked_probabilities",
    "checked_values",
    "instantiated",
    "is_list",
    "listed_in",
    "load",
    "name_of",
    "no_partners",
    "not_offered",
    "numbered_levels",
    "read_brackets",
    "resolve",
    "values_in_order",
    "weighted",
]
