"""Scopa and Scopone as reinforcement-learning environments."""

from typing import TYPE_CHECKING

from scopa_env._moved import old_names
from scopa_env._version import __version__
from scopa_env.engine.encoding.features_v2.context import CONTEXT
from scopa_env.engine.encoding.features_v2.move_features import MOVE_FEATURES
from scopa_env.engine.encoding.history import HISTORY
from scopa_env.engine.encoding.observation_v0 import OBSERVATION, STATE
from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.envs.aec import ScopaEnv
from scopa_env.envs.aec import register as _register_pettingzoo
from scopa_env.envs.batch import Batch, Step
from scopa_env.envs.parallel import ParallelEnv
from scopa_env.envs.single import register as _register_gymnasium
from scopa_env.errors import InputError
from scopa_env.game.cards import Card, Move, Play, parse_cards
from scopa_env.game.move_list import Moves, feature_layouts
from scopa_env.game.position import Position, View
from scopa_env.game.records import DealRecord, Record, read_records, write_records
from scopa_env.game.rules import GAMES, SMALL_GAMES, Rules
from scopa_env.game.views import Views
from scopa_env.players.base import Player
from scopa_env.players.policy import PolicyPlayer

env = ScopaEnv
parallel_env = ParallelEnv
batch = Batch

__all__ = [
    "CATEGORIES",
    "CONTEXT",
    "GAMES",
    "HISTORY",
    "MOVE_FEATURES",
    "OBSERVATION",
    "SMALL_GAMES",
    "STATE",
    "Card",
    "DealRecord",
    "InputError",
    "Move",
    "Moves",
    "Play",
    "Player",
    "PolicyPlayer",
    "Position",
    "Record",
    "Rules",
    "Step",
    "View",
    "Views",
    "__version__",
    "batch",
    "env",
    "feature_layouts",
    "parallel_env",
    "parse_cards",
    "read_records",
    "write_records",
]

_register_pettingzoo()
_register_gymnasium()

if not TYPE_CHECKING:
    __getattr__ = old_names(__name__)
