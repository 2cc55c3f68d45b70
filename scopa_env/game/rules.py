"""The rules as data: the games' presets, and the house rules that override them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scopa_env.arrays import Ints
from scopa_env.engine.rules import sizes
from scopa_env.engine.rules.bits import RANKS, SUITS
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.errors import InputError, one_of, unknown, whole_number
from scopa_env.game.cards import FULL_PACK, Card, card_set, format_cards, parse_cards
from scopa_env.pickling import Data, Pickled

MAX_TARGET = 200
# The largest hand and table are those that the observation and the features have room for.
RANGES = {
    "target": (1, MAX_TARGET),
    "seats": (2, 4),
    "hand_size": (1, RANKS),
    "table_size": (0, 8),
}


class _Preset(NamedTuple):
    seats: int
    hand_size: int
    table_size: int
    pack: tuple[Card, ...] = FULL_PACK
    partial_primiera: bool = False
    redeal_kings: bool = False


_TWO_SUITS = parse_cards("1D 3D 4D 7D 1C 3C 4C 7C")
_THREE_SUITS = _TWO_SUITS + parse_cards("1S 3S 4S 7S")
_PRESETS = {
    "scopa": _Preset(2, 3, 4),
    "scopone": _Preset(4, 10, 0),
    "scopone_classico": _Preset(4, 9, 4, redeal_kings=True),
    "scopa_tiny": _Preset(2, 3, 1, _TWO_SUITS, partial_primiera=True),
    "scopa_small": _Preset(2, 3, 2, _THREE_SUITS, partial_primiera=True),
    "scopone_tiny": _Preset(4, 2, 0, _TWO_SUITS, partial_primiera=True),
}
GAMES = tuple(game for game, preset in _PRESETS.items() if preset.pack == FULL_PACK)
"""The names of the games with all 40 cards."""
SMALL_GAMES = tuple(game for game in _PRESETS if game not in GAMES)
"""The names of the games that are small enough to solve exactly."""
ALL_GAMES = GAMES + SMALL_GAMES
"""`GAMES`, and then `SMALL_GAMES`."""
SIZES = ("pack", "hand_size", "table_size")
# Stands for "as in the game's preset" until `Rules` has been built.
_PRESET: Any = None


@dataclass(frozen=True, repr=False)
class Rules(Pickled):
    """A game and its house rules: `Rules("scopa", napola=True)`.

    The manual's page "Rules" explains each rule. One that is not given is as in the game's preset.

    Attributes:
        game: One of `ALL_GAMES`. It gives the defaults of `seats` and of the last five fields.
        target: The score that ends a match, from 1 to 200.
        seats: 2, or 4 for two pairs.
        napola: The 1, 2 and 3 of coins score 3, and each further coin in order 1 more.
        re_bello: The king of coins scores 1.
        asso_piglia_tutto: An ace takes the whole table, unless an ace lies there.
        asso_scopa: Such a sweep by an ace scores a scopa.
        quindici: A card takes only a set that makes 15 with it.
        fewest_cards: Among sums, only the sets with the fewest cards may be taken.
        last_card_scopa: A sweep with the deal's last card scores.
        partial_primiera: A missing suit counts 0 for the primiera, and does not disqualify.
        redeal_kings: Deal again if three or four kings lie face up.
        pack: Every card of the game, by id. It may be given as text.
        hand_size: The cards of a fresh hand, from 1 to 10.
        table_size: The cards dealt to the table, from 0 to 8.

    Raises:
        InputError: If a rule has a value that it cannot have, or contradicts another.
    """

    public_name = "scopa_env.Rules"

    game: str = "scopa"
    target: int = 11
    seats: int = _PRESET
    napola: bool = False
    re_bello: bool = False
    asso_piglia_tutto: bool = False
    asso_scopa: bool = False
    quindici: bool = False
    fewest_cards: bool = False
    last_card_scopa: bool = False
    partial_primiera: bool = _PRESET
    redeal_kings: bool = _PRESET
    pack: tuple[Card, ...] = _PRESET
    hand_size: int = _PRESET
    table_size: int = _PRESET

    def __post_init__(self) -> None:
        values = vars(self)
        values["game"] = one_of("game", self.game, ALL_GAMES)
        if self.pack is not _PRESET:
            values["pack"] = _read_pack(self.pack)
        for key, preset in _PRESETS[self.game]._asdict().items():
            if values[key] is _PRESET:
                values[key] = preset
        for key, limits in RANGES.items():
            values[key] = whole_number(key, values[key], *limits)
        for field in fields(self):
            value = values[field.name]
            if field.type is bool and not isinstance(value, bool):
                raise InputError(f"The rule {field.name} must be true or false, not {value!r}.")
        self._refuse_contradictions()

    def to_data(self) -> Data:
        return {"game": self.game} | house_rules(self)

    def _refuse_contradictions(self) -> None:
        if self.seats not in (usual := _PRESETS[self.game].seats, 4):
            allowed = "2 or 4" if usual == 2 else "4"
            raise InputError(f"{self.game} is played with {allowed} seats, not {self.seats}.")
        if self.quindici and self.asso_piglia_tutto:
            raise InputError(
                "quindici and asso_piglia_tutto contradict each other: under quindici an asso "
                "takes only what makes 15. Choose one of them."
            )
        if len(self.pack) < (needed := self.round_length + self.table_size):
            raise InputError(
                f"A pack of {len(self.pack)} cards cannot fill {self.seats} hands of "
                f"{self.hand_size} and a table of {self.table_size}, which need {needed}. "
                "Add cards to pack, or lower hand_size or table_size."
            )

    @property
    def _deck_size(self) -> int:
        return len(self.pack)

    @property
    def _deal_length(self) -> int:
        """Only scopa deals again, for as long as the pack can fill every hand."""
        rounds = (len(self.pack) - self.table_size) // self.round_length
        return self.round_length * (rounds if self.game == "scopa" else 1)

    @property
    def deal_length(self) -> int:
        """The number of plays in a deal."""
        return self._deal_length

    @property
    def round_length(self) -> int:
        """The number of plays from one dealing of hands to the next."""
        return sizes.round_length(self)

    @property
    def never_dealt(self) -> int:
        """The number of cards that stay face down to the end of a deal."""
        return sizes.never_dealt(self)

    @property
    def symmetries(self) -> Ints:
        """`[orders, 4]`: the orders for `permute_suits` that leave the pack as it is.

        The first changes nothing, and the full pack has six. A suit without a card never moves.
        """
        return _symmetries(self.pack).copy()

    def cards_dealt(self, plays: int) -> int:
        """The number of cards that have left the pack after this many plays."""
        return sizes.cards_dealt(self, plays)

    def hand_after(self, plays: int, order: int) -> int:
        """The number of cards in one hand after this many plays. `order` is 0 for the leader."""
        return sizes.hand_after(self, plays, order)

    def __str__(self) -> str:
        changes = ", ".join(f"{key}={value}" for key, value in house_rules(self).items())
        return f"{self.game} ({changes})" if changes else self.game

    def __repr__(self) -> str:
        """The sizes are shown where they are not the game's own."""
        shown = {key: getattr(self, key) for key in ("game", *HOUSE_RULES) if key not in SIZES}
        shown |= house_rules(self)
        return f"Rules({', '.join(f'{key}={value!r}' for key, value in shown.items())})"


HOUSE_RULES = tuple(field.name for field in fields(Rules) if field.name != "game")
"""The keys that `rules=` takes: every field of `Rules` but `game`."""
RulesLike = Rules | Mapping[str, Any] | None
"""What `rules=` takes: whole `Rules`, a mapping of house rules, or None for the usual ones."""
GameLike = str | Rules
"""What `game=` takes: a game's name, or whole `Rules`."""
_usual = cache(Rules)


@cache
def _symmetries(pack: tuple[Card, ...]) -> Ints:
    ranks = [{card % RANKS for card in pack if card // RANKS == suit} for suit in range(SUITS)]
    orders = [
        (0, *plain)
        for plain in permutations(range(1, SUITS))
        if all(old == new or set() != ranks[old] == ranks[new] for old, new in enumerate(plain, 1))
    ]
    return np.array(orders, np.int64)


def _read_pack(given: Any) -> tuple[Card, ...]:
    try:
        cards = sorted(parse_cards(given))
    except InputError as error:
        raise InputError(f"The rule pack lists cards, as in '1D 7D 1C 7C': {error}") from None
    if twice := [card for card in dict.fromkeys(cards) if cards.count(card) > 1]:
        raise InputError(f"The rule pack names {format_cards(twice)} twice. Give each card once.")
    return tuple(cards)


def house_rules(rules: Rules) -> dict[str, Any]:
    """The rules that differ from the game's preset, as JSON can hold them."""
    usual = vars(_usual(rules.game))
    changes = {key: vars(rules)[key] for key in HOUSE_RULES if vars(rules)[key] != usual[key]}
    return changes | ({"pack": format_cards(rules.pack)} if "pack" in changes else {})


def resolve_rules(game: GameLike, rules: RulesLike = None) -> Rules:
    """The rules in force for a `game` argument, which is a name or whole rules, and `rules=`.

    Args:
        game: A game's name, or whole `Rules`.
        rules: House rules, such as `{"napola": True}`. A mapping with the key "game" is whole
            rules, because Gymnasium writes `Rules` that way in JSON.

    Raises:
        InputError: If the game or a rule is unknown, or the two arguments contradict each other.
    """
    if isinstance(game, Mapping) and "game" in game:
        game = resolve_rules(game["game"], game)
    if isinstance(game, Rules):
        if rules and resolve_rules(game.game, rules) != game:
            raise InputError(
                f"The game is given as whole rules, {game}, and rules= gives others. "
                "Put all the house rules in one of the two."
            )
        return game
    game = one_of("game", game, ALL_GAMES)
    if isinstance(rules, Mapping) and "game" in rules:
        rules = resolve_rules(rules["game"], {key: rules[key] for key in rules if key != "game"})
    if isinstance(rules, Rules):
        if rules.game != game:
            raise InputError(
                f"These rules are for {rules.game}, but the game is {game}. "
                f"Pass Rules({game!r}, ...), or a mapping of the house rules."
            )
        return rules
    if rules is not None and not isinstance(rules, Mapping):
        raise InputError(f"rules must be a mapping such as {{'napola': True}}, not {rules!r}.")
    for key in rules or {}:
        if key not in HOUSE_RULES:
            raise unknown("house rule", key, HOUSE_RULES)
    return Rules(game, **(rules or {}))


def new_games(rules: Rules, size: int, *, match: bool = False) -> Games:
    """Engine records under these rules, not yet dealt."""
    game = np.zeros(1, GAME)
    for key in (*HOUSE_RULES, "_deck_size", "_deal_length"):
        game[key] = card_set(rules.pack) if key == "pack" else getattr(rules, key)
    game["match"], game["episode"] = match, -1
    return np.repeat(game.view(np.uint8)[None], size, axis=0).view(GAME)[:, 0]


def decks_of(games: Games) -> NDArray[np.int8]:
    """[game, place]: the decks of games under one set of rules, to read or to write."""
    decks: NDArray[np.int8] = games["deck"][:, : games["_deck_size"][0]]
    return decks
