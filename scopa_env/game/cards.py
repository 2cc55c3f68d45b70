"""Cards and moves that parse and print."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from scopa_env.engine.rules import bits
from scopa_env.engine.rules.bits import CARDS, RANKS
from scopa_env.errors import InputError, is_integer, whole_number
from scopa_env.pickling import Data, Pickled

_SUIT_LETTERS = "DCSB"
_FIGURES = {"A": 1, "F": 8, "C": 9, "R": 10, "J": 8, "Q": 9, "K": 10}
_RANK_NAMES = {str(rank): rank for rank in range(1, RANKS + 1)} | _FIGURES
_IDS = {
    rank_name + sign: RANKS * suit + rank - 1
    for signs in (_SUIT_LETTERS, "♦♥♠♣")
    for suit, sign in enumerate(signs)
    for rank_name, rank in _RANK_NAMES.items()
}
# Phones add this invisible mark to the suit signs.
_EMOJI_MARK = "\ufe0f"
# In Italian and in English. A "donna" is left out: she is the 8 in some packs, and the 9 in others.
_RANK_WORDS = (
    "asso ace", "due two", "tre three", "quattro four", "cinque five", "sei six", "sette seven",
    "fante jack knave otto eight", "cavallo knight queen nove nine", "re king dieci ten",
)  # fmt: skip
_SUIT_WORDS = (
    "denari ori quadri coins diamonds",
    "coppe cuori cups hearts",
    "spade picche swords spades",
    "bastoni fiori batons clubs",
)
_RANKS_BY_WORD = _RANK_NAMES | {
    word: rank for rank, words in enumerate(_RANK_WORDS, 1) for word in words.upper().split()
}
_SUITS_BY_WORD = {
    word: letter
    for letter, words in zip(_SUIT_LETTERS, _SUIT_WORDS, strict=True)
    for word in words.upper().split()
}
_IN_WORDS = re.compile(
    rf"\b({'|'.join(_RANKS_BY_WORD)})\s+(?:(?:DI|OF)\s+)?({'|'.join(_SUITS_BY_WORD)})\b"
    r"|\bSETTEBELLO\b",
    re.IGNORECASE | re.ASCII,
)


def abbreviated(text: str) -> str:
    """The text with 7D in place of "sette di denari", "7 of coins" and the like."""

    def short(found: re.Match[str]) -> str:
        rank, suit = found.groups() if found[1] else ("7", "denari")
        return f"{_RANKS_BY_WORD[rank.upper()]}{_SUITS_BY_WORD[suit.upper()]}"

    return _IN_WORDS.sub(short, text.replace(_EMOJI_MARK, ""))


class Card(int, Pickled):
    """A card, which is also its id and its action: `Card("7D") == Card(6) == 6`.

    Args:
        card: An id from 0 to 39, or a text such as "7D", "K♠" or "sette di denari".

    Raises:
        InputError: If it is no card.
    """

    __slots__ = ()
    public_name = "scopa_env.Card"

    def __new__(cls, card: int | str) -> Self:
        if isinstance(card, str):
            number = _IDS.get(card if card in _IDS else abbreviated(card).strip().upper(), -1)
        else:
            number = int(card) if is_integer(card) else -1
        if not 0 <= number < CARDS:
            ids = "" if isinstance(card, str) else "an id from 0 to 39, or "
            raise InputError(
                f"{card!r} is not a card. Give {ids}a rank from 1 to 10 and "
                "a suit of D, C, S, B, such as 7D, or words such as 'sette di denari'."
            )
        return super().__new__(cls, number)

    def to_data(self) -> Data:
        return {"card": int(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Pickled.__reduce__(self) if type(self) is Card else (type(self), (int(self),))

    @property
    def rank(self) -> int:
        """From 1 (asso) to 10 (re)."""
        return self % RANKS + 1

    @property
    def suit(self) -> int:
        """0 denari, 1 coppe, 2 spade, 3 bastoni."""
        return self // RANKS

    def __repr__(self) -> str:
        return f"{self.rank}{_SUIT_LETTERS[self.suit]}"


FULL_PACK = tuple(Card(number) for number in range(CARDS))


def parse_cards(cards: str | Iterable[int | str]) -> tuple[Card, ...]:
    """Cards from a text such as "7D 1c K♠" or "(7 of coins, Fs)", or from ids and names.

    Raises:
        InputError: If an item is no card.
    """
    if isinstance(cards, str):
        words = re.findall(r"""[^\s,()\[\]'"]+""", abbreviated(cards))
        cards = [word for word in words if word.lower() not in ("and", "e")]
    if not isinstance(cards, Iterable):
        raise InputError(f"{cards!r} is not a list of cards. Give one such as ['7D', '1C'].")
    return tuple([card if type(card) is Card else Card(card) for card in cards])


def format_cards(cards: Iterable[int]) -> str:
    """Cards, or their ids, as the text that `parse_cards` reads: "7D 1C", or "-" for none.

    Raises:
        InputError: If an item is no card.
    """
    return " ".join(map(str, parse_cards(cards))) or "-"


def card_set(cards: Iterable[int]) -> int:
    """A set of cards as one integer, in which bit n is set for card n."""
    return sum({bits.only(int(card)) for card in cards})


def cards_in(cards: int) -> tuple[Card, ...]:
    """The cards of a set that is given as one integer, in order."""
    cards = int(cards)
    found = []
    while cards:
        rest = bits.without_lowest(cards)
        found.append(FULL_PACK[(cards ^ rest).bit_length() - 1])
        cards = rest
    return tuple(found)


def parse_deck(deck: Any, pack: tuple[Card, ...] = FULL_PACK) -> tuple[Card, ...]:
    """The cards of a deck in dealing order. It must hold each card of the pack once."""
    which = "" if pack == FULL_PACK else f" of its game ({format_cards(pack)})"
    advice = f"A deck must hold each of the {len(pack)} cards{which} once"
    try:
        cards = parse_cards(deck)
    except (InputError, TypeError) as error:
        raise InputError(f"{advice}: {error}") from None
    missing = [card for card in pack if card not in cards]
    if missing or len(cards) != len(pack):
        lack = f" and lacks {format_cards(missing)}" if missing else ""
        raise InputError(f"{advice}; this one has {len(cards)} cards{lack}.")
    return cards


@dataclass(frozen=True, init=False, order=True, slots=True)
class Move(Pickled):
    """A card played and the table cards that it takes: `Move("7C", "3S 4B")`.

    Attributes:
        card: The card played.
        taken: The cards taken, in the order of their ids. It is empty if the card is laid down.
    """

    public_name = "scopa_env.Move"

    card: Card
    taken: tuple[Card, ...]

    def __init__(self, card: int | str, taken: str | Iterable[int | str] = ()) -> None:
        object.__setattr__(self, "card", Card(card))
        object.__setattr__(self, "taken", tuple(sorted(parse_cards(taken))))

    @classmethod
    def parse(cls, text: str) -> Self:
        """A move as it prints: "7C takes 3S 4B", or "7C" for a card laid down."""
        card, _, taken = text.upper().partition("TAKES")
        return cls(card.strip(), taken)

    @classmethod
    def from_code(cls, code: int) -> "Move":
        """The move that has this `code`.

        Raises:
            InputError: If no move has it.
        """
        return unpack_move(whole_number("A move's code", code, 0, (CARDS << CARDS) - 1))

    @property
    def code(self) -> int:
        """The move as one integer, as a `MoveList` holds it."""
        return pack_move(self)

    def __str__(self) -> str:
        return f"{self.card} takes {format_cards(self.taken)}" if self.taken else str(self.card)


@dataclass(frozen=True, slots=True)
class Play(Pickled):
    """A move that was made.

    Attributes:
        seat: Who made it.
        card: The card played.
        taken: The table cards that it took.
        scopa: Whether it scored a scopa.
    """

    public_name = "scopa_env.Play"

    seat: int
    card: Card
    taken: tuple[Card, ...]
    scopa: bool

    @property
    def move(self) -> Move:
        """The move itself: the card and what it took."""
        return Move(self.card, self.taken)

    def __str__(self) -> str:
        return f"seat {self.seat} plays {self.move}{', scopa' if self.scopa else ''}"


def pack_move(move: Move) -> int:
    """The engine's form of a move."""
    return bits.make_move(int(move.card), card_set(move.taken))


def unpack_move(packed: int) -> Move:
    # The engine's moves need no parsing, which would cost more than the search for them.
    move = object.__new__(Move)
    object.__setattr__(move, "card", FULL_PACK[bits.card_of(packed)])
    object.__setattr__(move, "taken", cards_in(bits.taken_by(packed)))
    return move
