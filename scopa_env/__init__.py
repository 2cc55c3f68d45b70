"""Scopa and Scopone as reinforcement-learning environments."""

from scopa_env._version import __version__
from scopa_env.aec import ScopaEnv
from scopa_env.aec import register as _register_pettingzoo
from scopa_env.batched import Batch, Step
from scopa_env.cards import Card, Move, Play, parse_cards
from scopa_env.engine.features import CONTEXT, MOVE_FEATURES
from scopa_env.engine.history import HISTORY
from scopa_env.engine.observation import OBSERVATION, STATE
from scopa_env.engine.state import CATEGORIES
from scopa_env.errors import InputError
from scopa_env.moves import Moves
from scopa_env.parallel import ParallelEnv
from scopa_env.players import Player
from scopa_env.policy import PolicyPlayer
from scopa_env.records import DealRecord, Record, read_records, write_records
from scopa_env.rules import GAMES, Rules
from scopa_env.single import register as _register_gymnasium
from scopa_env.view import Position, View, Views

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
    "parallel_env",
    "parse_cards",
    "read_records",
    "write_records",
]

_register_pettingzoo()
_register_gymnasium()
