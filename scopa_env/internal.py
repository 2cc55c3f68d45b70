"""All that `agents` and `scopa_table` may use of this package's Python, beyond its public names.

They import this module, the engine and the pictures, and nothing else; a contract holds that.
Like the engine, it is not for users: its names may change between releases.
"""

from scopa_env._moved import old_names
from scopa_env.copies import OwnsItsArrays
from scopa_env.envs.batch import Batch
from scopa_env.envs.lineup import PlayerLike
from scopa_env.envs.options import VERSION
from scopa_env.errors import is_integer, needs, not_utf8, one_of, unknown, whole_number
from scopa_env.files import DRAFTS, creating, refuse_existing, replacing, write_atomically
from scopa_env.game.cards import from_set, names, pack_move, parse_deck, to_set, unpack_move
from scopa_env.game.facts import (
    MAX_POINTS,
    Facts,
    check_places,
    read_cards,
    read_lists,
    read_seat,
)
from scopa_env.game.move_list import encode_moves, list_moves
from scopa_env.game.notation import read_house_rules, read_line, required, write_house_rules
from scopa_env.game.position import require_turn
from scopa_env.game.records import nth_record
from scopa_env.game.rules import (
    ALL_GAMES,
    HOUSE_RULES,
    SIZES,
    RulesLike,
    decks_of,
    house_rules,
    new_games,
    resolve_rules,
)
from scopa_env.game.setup import set_up_view
from scopa_env.game.sight import known_to, observe
from scopa_env.game.snapshot import games_of, index_of, plays_of
from scopa_env.game.text import breakdown, render
from scopa_env.players.answers import (
    NoDistribution,
    checked_belief,
    checked_probabilities,
    checked_values,
)
from scopa_env.players.base import BatchPlayer, not_offered, plays_mixed, probabilities_are_exact
from scopa_env.players.built_in import Pair
from scopa_env.players.names import (
    Levels,
    count_argument,
    first_levels,
    is_known,
    kinds_in,
    load,
    load_single,
    names_in,
    numbered_levels,
    refuse_argument,
    split_inner,
    split_name,
    split_pair,
    stored_levels,
    with_levels,
)
from scopa_env.seeds import MAX_SEED, sub_seed, to_key
from scopa_env.threads import cores, in_parallel

__all__ = [
    "ALL_GAMES",
    "DRAFTS",
    "HOUSE_RULES",
    "MAX_POINTS",
    "MAX_SEED",
    "SIZES",
    "VERSION",
    "Batch",
    "BatchPlayer",
    "Facts",
    "Levels",
    "NoDistribution",
    "OwnsItsArrays",
    "Pair",
    "PlayerLike",
    "RulesLike",
    "breakdown",
    "check_places",
    "checked_belief",
    "checked_probabilities",
    "checked_values",
    "cores",
    "count_argument",
    "creating",
    "decks_of",
    "encode_moves",
    "first_levels",
    "from_set",
    "games_of",
    "house_rules",
    "in_parallel",
    "index_of",
    "is_integer",
    "is_known",
    "kinds_in",
    "known_to",
    "list_moves",
    "load",
    "load_single",
    "names",
    "names_in",
    "needs",
    "new_games",
    "not_offered",
    "not_utf8",
    "nth_record",
    "numbered_levels",
    "observe",
    "old_names",
    "one_of",
    "pack_move",
    "parse_deck",
    "plays_mixed",
    "plays_of",
    "probabilities_are_exact",
    "read_cards",
    "read_house_rules",
    "read_line",
    "read_lists",
    "read_seat",
    "refuse_argument",
    "refuse_existing",
    "render",
    "replacing",
    "require_turn",
    "required",
    "resolve_rules",
    "set_up_view",
    "split_inner",
    "split_name",
    "split_pair",
    "stored_levels",
    "sub_seed",
    "to_key",
    "to_set",
    "unknown",
    "unpack_move",
    "whole_number",
    "with_levels",
    "write_atomically",
    "write_house_rules",
]
