"""What one seat knows, and whole positions to search on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from scopa_env.engine import kernels
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.record import Games
from scopa_env.errors import InputError, one_of
from scopa_env.game.cards import (
    Card,
    Move,
    cards_in,
    format_cards,
    pack_move,
    parse_deck,
)
from scopa_env.game.facts import CardsLike, Facts, read_seat
from scopa_env.game.move_list import Moves
from scopa_env.game.notation import lists, read_line, required, write_line
from scopa_env.game.rules import Rules, decks_of, new_games
from scopa_env.game.setup import set_up_position, set_up_view
from scopa_env.game.snapshot import EPISODES, Cards, Snapshot, known_to, observe
from scopa_env.pickling import Data
from scopa_env.seeds import to_key


class View(Snapshot):
    """An immutable snapshot of one seat's knowledge. It holds no hidden card and no seed."""

    public_name = "scopa_env.View"
    seat: int

    def __init__(self, games: Games, rules: Rules, seat: int) -> None:
        super().__init__(known_to(games, seat), rules)
        self.__dict__["seat"] = seat

    def to_data(self) -> Data:
        return super().to_data() | {"seat": self.seat}

    @classmethod
    def from_cards(
        cls,
        rules: Rules | str,
        hand: CardsLike,
        table: CardsLike = (),
        piles: str | Sequence[CardsLike] = ((), ()),
        *,
        scope: Sequence[int] = (0, 0),
        score: Sequence[int] = (0, 0),
        last_taker: int | None = None,
        leader: int = 0,
        episode: str = "deal",
    ) -> Self:
        """The view of the seat to move, which the cards tell. Its history is empty."""
        facts = Facts.read(rules, table, piles, scope, score, last_taker, leader, episode)
        games, seat = set_up_view(facts, hand)
        return cls(games, facts.rules, seat)

    @classmethod
    def parse(cls, line: str) -> Self:
        """A view as it prints."""
        parts = read_line(line, "seat", "hand")
        hand, given = required(parts, "hand"), parts.pop("seat", None)
        games, seat = set_up_view(Facts.read(**parts), hand, given)
        return cls(games, parts["rules"], seat)

    @cached_property
    def hand(self) -> Cards:
        return cards_in(self._field("hands")[self.seat])

    @cached_property
    def unseen(self) -> Cards:
        """The cards in the other hands and in the pack."""
        seen = self._field("hands")[self.seat] | self._field("table") | sum(self._field("piles"))
        return cards_in(self._field("pack") & ~seen)

    @property
    def pending(self) -> Card | None:
        """The card that this seat is playing, while it has still to say what that takes."""
        cards = cards_in(self._field("touched") & ~self._field("table"))
        return cards[0] if cards else None

    @property
    def touched(self) -> Cards:
        """The table cards touched for the pending card."""
        return cards_in(self._field("touched") & self._field("table"))

    def observation(self, *, history: bool = False) -> dict[str, Any]:
        """The same arrays as the environment's `observe` gives this seat."""
        [row], [mask] = observe(self._games, np.array([self.seat]), history)
        return {"observation": row, "action_mask": mask}

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """The legal moves with their features, as a batch of one."""
        require_turn(self)
        return Moves.of(self._games, features=features)

    def sample(self, seed: int | np.random.Generator | None = None) -> "Position":
        """A position that fits this view, with the unseen cards dealt uniformly."""
        if isinstance(seed, np.random.Generator):
            seed = int(seed.integers(2**63))
        games = self._games.copy()
        kernels.deal_unseen(games, self.seat, to_key(seed))
        return Position(games, self.rules)

    def _key(self) -> tuple[object, ...]:
        return (*super()._key(), self.seat, self.hand, self.pending, self.touched)

    def __str__(self) -> str:
        return write_line(self, {"seat": self.seat, "hand": format_cards(self.hand)})

    def __repr__(self) -> str:
        return (
            f"<{self.rules}, seat {self.seat}, play {self.plays + 1}: "
            f"hand {format_cards(self.hand)}, table {format_cards(self.table)}>"
        )


def require_turn(view: View) -> None:
    if not isinstance(view, View):
        raise InputError(
            f"A player needs a View, not a {type(view).__name__}. "
            "A position gives one with view(seat), and a line of text with View.parse."
        )
    if view.to_move != view.seat:
        turn = "the deal is over" if view.to_move is None else f"it is seat {view.to_move}'s turn"
        raise InputError(
            f"Seat {view.seat} has no move to make in this view: {turn}. "
            "Give the view of a seat that is to move."
        )


class Position(Snapshot):
    """An immutable deal with every card known. `play` gives the next position."""

    public_name = "scopa_env.Position"

    @classmethod
    def from_deck(cls, deck: Any, rules: Rules, episode: str = "deal") -> Self:
        """The start of an episode, dealt from the front of a deck of all the game's cards."""
        games = new_games(rules, 1, match=one_of("episode", episode, EPISODES) == "match")
        return cls._dealt(games, rules, deck)

    @classmethod
    def from_cards(
        cls,
        rules: Rules | str,
        hands: str | Sequence[CardsLike],
        table: CardsLike = (),
        piles: str | Sequence[CardsLike] = ((), ()),
        pack: CardsLike | None = None,
        *,
        scope: Sequence[int] = (0, 0),
        score: Sequence[int] = (0, 0),
        last_taker: int | None = None,
        leader: int = 0,
        episode: str = "deal",
    ) -> Self:
        """Any point of a deal. The cards tell whose turn it is, and the history is empty.

        `pack` is in dealing order; by default it is the other cards, by id.
        """
        facts = Facts.read(rules, table, piles, scope, score, last_taker, leader, episode)
        return cls(set_up_position(facts, hands, pack), facts.rules)

    @classmethod
    def parse(cls, line: str) -> Self:
        """A position as it prints."""
        parts = read_line(line, "hands", "pack")
        hands, pack = required(parts, "hands"), parts.pop("pack", None)
        return cls(set_up_position(Facts.read(**parts), hands, pack), parts["rules"])

    @classmethod
    def _dealt(cls, games: Games, rules: Rules, deck: Any) -> Self:
        decks_of(games)[:] = parse_deck(deck, rules.pack)
        kernels.deal_given_decks(games)
        return cls(games, rules)

    @cached_property
    def hands(self) -> tuple[Cards, ...]:
        return tuple(cards_in(hand) for hand in self._field("hands")[: self.rules.seats])

    @property
    def pack(self) -> Cards:
        """The cards that have not been dealt, in order."""
        return tuple(map(Card, decks_of(self._games)[0, self._field("dealt") :].tolist()))

    @property
    def done(self) -> bool:
        """Whether the episode is over."""
        return bool(self._field("over"))

    def _key(self) -> tuple[object, ...]:
        return (*super()._key(), self.hands, self.pack, self._field("touched"))

    def __str__(self) -> str:
        return write_line(
            self, {"hands": lists(self.hands)}, format_cards(self.pack) if self.pack else ""
        )

    def __repr__(self) -> str:
        return f"Position.parse({str(self)!r})"

    def view(self, seat: int) -> View:
        return View(self._games, self.rules, read_seat("seat", seat, self.rules))

    def play(self, move: Move) -> Self:
        self.index_of(move)
        games = self._games.copy()
        kernels.play_moves(games, np.array([pack_move(move)]))
        return type(self)(games, self.rules)

    def next_deal(self, deck: Any) -> Self:
        """The start of a match's next deal."""
        if self.done or self.to_move is not None:
            reason = "the episode is over" if self.done else "this deal is not finished"
            raise InputError(f"There is no next deal: {reason}.")
        games = self._games.copy()
        games["deal"] += 1
        return self._dealt(games, self.rules, deck)
