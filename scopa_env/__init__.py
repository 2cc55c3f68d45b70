"""Scopa and Scopone as reinforcement-learning environments."""

from scopa_env._version import __version__
from scopa_env.engine.encoding.cards import CARD_FACTS
from scopa_env.engine.encoding.features_v2 import CONTEXT, MOVE_FEATURES
from scopa_env.engine.encoding.history import HISTORY
from scopa_env.engine.encoding.observation_cards import (
    CARDS_OBSERVATION,
    CARDS_OBSERVATION_VERSION,
)
from scopa_env.engine.encoding.observation_v0 import OBSERVATION, STATE
from scopa_env.engine.encoding.versions import FEATURE_VERSIONS
from scopa_env.engine.rules.bits import CARDS, RANKS, SUITS
from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES
from scopa_env.envs.aec import ParallelEnv as parallel_env
from scopa_env.envs.aec import ScopaEnv as env
from scopa_env.envs.aec import register as _register_pettingzoo
from scopa_env.envs.base import VERSION as ENVIRONMENT_VERSION
from scopa_env.envs.batch import Batch as batch
from scopa_env.envs.batch import Step
from scopa_env.envs.single import SingleEnv
from scopa_env.envs.single import register as _register_gymnasium
from scopa_env.envs.text import TextEnv as text_env
from scopa_env.envs.vector import VectorEnv
from scopa_env.errors import InputError
from scopa_env.game.batches import Positions, Views
from scopa_env.game.cards import Card, Move, Play, card_set, cards_in, format_cards, parse_cards
from scopa_env.game.game_batch import GameBatch
from scopa_env.game.move_list import MoveList, Moves, feature_layouts
from scopa_env.game.notation import read_house_rules, write_house_rules
from scopa_env.game.partial_view import PartialView
from scopa_env.game.position import Position, View, require_turn
from scopa_env.game.records import DealRecord, Record, read_records, write_records
from scopa_env.game.rewards import RewardLike, resolve_reward, weighted_lead
from scopa_env.game.rules import (
    ALL_GAMES,
    GAMES,
    HOUSE_RULES,
    SMALL_GAMES,
    GameLike,
    Rules,
    RulesLike,
    house_rules,
    resolve_rules,
)
from scopa_env.game.text.prompts import PROMPT_VERSION
from scopa_env.migrations import find_old_modules as _find_old_modules
from scopa_env.players.base import Player
from scopa_env.players.policy_player import PolicyPlayer
from scopa_env.players.text_player import TextPlayer

__all__ = [
    "ALL_GAMES",
    "CARDS",
    "CARDS_OBSERVATION",
    "CARDS_OBSERVATION_VERSION",
    "CARD_FACTS",
    "CATEGORIES",
    "CONTEXT",
    "ENVIRONMENT_VERSION",
    "FEATURE_VERSIONS",
    "GAMES",
    "HISTORY",
    "HOUSE_RULES",
    "MOVE_FEATURES",
    "OBSERVATION",
    "PRIMIERA_VALUES",
    "PROMPT_VERSION",
    "RANKS",
    "SMALL_GAMES",
    "STATE",
    "SUITS",
    "Card",
    "DealRecord",
    "GameBatch",
    "GameLike",
    "InputError",
    "Move",
    "MoveList",
    "Moves",
    "PartialView",
    "Play",
    "Player",
    "PolicyPlayer",
    "Position",
    "Positions",
    "Record",
    "RewardLike",
    "Rules",
    "RulesLike",
    "SingleEnv",
    "Step",
    "TextPlayer",
    "VectorEnv",
    "View",
    "Views",
    "__version__",
    "batch",
    "card_set",
    "cards_in",
    "env",
    "feature_layouts",
    "format_cards",
    "house_rules",
    "parallel_env",
    "parse_cards",
    "read_house_rules",
    "read_records",
    "require_turn",
    "resolve_reward",
    "resolve_rules",
    "text_env",
    "weighted_lead",
    "write_house_rules",
    "write_records",
]

_register_pettingzoo()
_register_gymnasium()
_find_old_modules()
