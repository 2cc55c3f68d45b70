"""One game at a time: a `Position` with every card known, and a `View` of what one seat knows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scopa_env.engine import kernels, learner_kernels
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import BARRED_SIGNAL, MAX_SIGNAL, NO_SIGNAL, NOBODY, Games
from scopa_env.engine.rules.sizes import side_of
from scopa_env.errors import InputError, is_integer, one_of, whole_number
from scopa_env.game.cards import (
    Card,
    Move,
    cards_in,
    format_cards,
    pack_move,
    parse_deck,
)
from scopa_env.game.facts import CardsLike, Facts, read_pair, read_points, read_seat
from scopa_env.game.game_batch import Seed, key_of
from scopa_env.game.move_list import Moves, describe_illegal, not_an_action
from scopa_env.game.notation import describe_points, lists, read_line, required, write_line
from scopa_env.game.observer import Observer
from scopa_env.game.rules import Rules, decks_of, new_games
from scopa_env.game.setup import set_up_position, set_up_view
from scopa_env.game.snapshot import EPISODES, Cards, Snapshot, known_to, signals_of
from scopa_env.game.text import replies
from scopa_env.game.text.prompts import PROMPT_VERSION, Prompter
from scopa_env.pickling import Data


class View(Snapshot):
    """What one seat knows of a game. It cannot be changed, and holds no hidden card and no seed.

    Get one from `Position.view`, an environment's `view`, `View.parse` or `View.from_cards`.
    A notebook shows it as a picture, with the other hands face down.

    Attributes:
        rules: The rules of the game.
        seat: The seat whose view this is.
    """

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
        scope: Sequence[int] | None = None,
        score: Sequence[int] = (0, 0),
        last_taker: int | None = None,
        leader: int = 0,
        episode: str = "deal",
        history: Sequence[Move] = (),
        touched: CardsLike = (),
    ) -> Self:
        """The view of the seat to move. The number of cards face up tells which seat that is.

        Cards are given as a text such as "7D 1C", or as a list of ids or names.

        Args:
            rules: `Rules`, or the name of a game.
            hand: The cards of the seat to move.
            table: The cards face up.
            piles: The cards that each side has taken. In one text, a slash parts them.
            scope: Each side's scope in this deal. By default, those that `history` shows.
            score: Each side's points from the episode's finished deals.
            last_taker: The seat that captured last.
            leader: The seat that played first in this deal.
            episode: "deal" or "match".
            history: The latest plays, the oldest first. Their captures must be in `piles`.
            touched: In mid-move, the card being played and then the table cards touched.

        Raises:
            InputError: If the facts contradict each other or the rules.
        """
        facts = Facts.read(
            rules, table, piles, scope, score, last_taker, leader, episode, history, touched
        )
        games, seat = set_up_view(facts, hand)
        return cls(games, facts.rules, seat)

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read a view as it prints: "scopa; hand 7D 1C 3S; table 4D 3B 9S 10C".

        Raises:
            InputError: If the line cannot be read, or its facts contradict each other.
        """
        parts = read_line(line, "seat", "hand")
        hand, given = required(parts, "hand"), parts.pop("seat", None)
        games, seat = set_up_view(Facts.read(**parts), hand, given)
        return cls(games, parts["rules"], seat)

    @cached_property
    def hand(self) -> Cards:
        """This seat's cards, by id."""
        return cards_in(self._field("hands")[self.seat])

    @cached_property
    def unseen(self) -> Cards:
        """The cards in the other hands and in the pack."""
        seen = self._field("hands")[self.seat] | self._field("table") | sum(self._field("piles"))
        return cards_in(self._field("pack") & ~seen)

    @property
    def pending(self) -> Card | None:
        """In mid-move, the card that this seat is playing. Otherwise None."""
        cards = cards_in(self._field("touched") & ~self._field("table"))
        return cards[0] if cards else None

    @property
    def touched(self) -> Cards:
        """The table cards touched for the pending card."""
        return cards_in(self._field("touched") & self._field("table"))

    @property
    def signal(self) -> int | None:
        """This side's random number for the episode, from 1 to 2**31 - 1.

        Partners have the same, and it tells nothing of the cards or of the other side's. A
        `Mixture` draws its member by it. A view that was made from cards or text has None.

        Raises:
            InputError: In a view of an exact computation, which stands for all episodes at once.
        """
        signal = int(signals_of(self._games, np.array([self.seat]))[0])
        return None if signal == NO_SIGNAL else signal

    def observation(
        self, kind: str = "default", *, history: bool = False
    ) -> dict[str, NDArray[np.number]]:
        """The "observation" and the "action_mask" that an environment gives this seat.

        Args:
            kind: "default" or "cards", as the environments' keyword `observation`.
            history: Whether to add the deal's plays, as the environments' option does.
        """
        [row], [mask] = Observer.of(kind, history).observe(self._games, np.array([self.seat]))
        return {"observation": row, "action_mask": mask}

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """The legal moves with their features, as a batch of one game.

        Args:
            features: The feature version.

        Raises:
            InputError: If this seat is not to move.
        """
        require_turn(self)
        return Moves.of(self._games, features=features)

    def prompt(self, language: str = "en", *, version: int = PROMPT_VERSION) -> str:
        """A text for a language model: the rules in force, what this seat knows, and its moves.

        The legal moves are numbered from 1, in the order of `legal_moves`. Out of turn there are
        none. The text names no hidden card.

        Args:
            language: "en" for English, or "it" for Italian.
            version: The version of the wording.

        Raises:
            InputError: If there is no such language or version.
        """
        return Prompter.of(language, version).write(self, self.seat, self.hand)

    def parse_move(self, text: str) -> Move:
        """The legal move that a language model's reply chooses, in English or in Italian.

        It reads a move's number in `prompt`, or its cards: "Move: 2", "I play 7C", "**7C**" or
        "7C takes 3S and 4B". Reasoning may come before or after. It never guesses between moves.

        Args:
            text: The reply, of at most 200,000 characters.

        Raises:
            InputError: If the reply chooses no legal move or several, or this seat is not to move.
        """
        require_turn(self)
        return replies.parse_move(text, self.legal_moves, self.table)

    def sample(self, seed: int | np.random.Generator | None = None) -> "Position":
        """A determinization: a position that fits this view, with the unseen cards dealt uniformly.

        This side keeps its `signal`, and the other side's is drawn anew.

        Args:
            seed: An integer or a NumPy generator. None draws one from the operating system.
        """
        games, key = self._games.copy(), key_of(seed)
        kernels.deal_unseen(games, self.seat, key)
        kernels.draw_signals(games, np.array([side_of(self.seat)]), key)
        return Position(games, self.rules)

    def with_signal(self, signal: int) -> Self:
        """The same view with another `signal`, for a harness that deals its own cards.

        Args:
            signal: A random number from 1 to 2**31 - 1. Give both partners the same one for a whole
                episode. With -1, reading it raises, as in an exact computation.

        Raises:
            InputError: If it is no such number.
        """
        if not (is_integer(signal) and signal == BARRED_SIGNAL):
            whole_number("signal", signal, 1, MAX_SIGNAL)
        games = self._games.copy()
        games["signals"][:, side_of(self.seat)] = signal
        return type(self)(games, self.rules, self.seat)

    def with_score(
        self, score: Sequence[int], points: Sequence[Mapping[str, int]] | None = None
    ) -> Self:
        """The same view with another score, even one at which a match would be over.

        Args:
            score: Each side's points from the episode's finished deals.
            points: Each side's points by category. A missing category is 0. None keeps them.

        Raises:
            InputError: If there is not an entry for each side, or a number is out of range.
        """
        games = self._games.copy()
        games["score"] = read_pair("score", score)
        if points is not None:
            games["points"] = read_points(points)
        return type(self)(games, self.rules, self.seat)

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
    """Raise an `InputError` unless this is the `View` of a seat that is to move."""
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


def next_touch(view: View, move: Move) -> int:
    """The card to touch next in an environment, in order to make one of a view's legal moves."""
    if view.pending is None:
        return int(move.card)
    options = cards_in(kernels.touchable_cards(view.raw))
    return next(int(card) for card in move.taken if card in options)


class Position(Snapshot):
    """The state of a game with every card known. It cannot be changed: `play` gives the next.

    Get one from `from_deck`, `from_cards`, `parse`, a `Record` or a batch of `Positions`.
    A notebook shows it as a picture, with every hand face up.

    Attributes:
        rules: The rules of the game.
    """

    public_name = "scopa_env.Position"

    @classmethod
    def from_deck(cls, deck: CardsLike, rules: Rules, episode: str = "deal") -> Self:
        """The start of an episode. To play it with a mixture, call `with_new_signals` on it.

        Args:
            deck: All the game's cards, in the order of dealing.
            rules: The rules of the game.
            episode: "deal", or "match" to play on to the rules' target.

        Raises:
            InputError: If the deck does not hold each of the game's cards once.
        """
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
        """Any point of a deal, with an empty history. The cards tell whose turn it is.

        Cards are given as a text such as "7D 1C", or as a list of ids or names.

        Args:
            rules: `Rules`, or the name of a game.
            hands: Each seat's cards. In one text, a slash parts them.
            table: The cards face up.
            piles: The cards that each side has taken. In one text, a slash parts them.
            pack: The cards still to be dealt, in order. By default, all the others, by id.
            scope: Each side's scope in this deal.
            score: Each side's points from the episode's finished deals.
            last_taker: The seat that captured last.
            leader: The seat that played first in this deal.
            episode: "deal" or "match".

        Raises:
            InputError: If the facts contradict each other or the rules.
        """
        facts = Facts.read(rules, table, piles, scope, score, last_taker, leader, episode)
        return cls(set_up_position(facts, hands, pack), facts.rules)

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read a position as it prints: "scopa; hands 7D 1C 3S / 2B 5C 9D; table 4D 3B 9S 10C".

        Raises:
            InputError: If the line cannot be read, or its facts contradict each other.
        """
        parts = read_line(line, "hands", "pack")
        hands, pack = required(parts, "hands"), parts.pop("pack", None)
        return cls(set_up_position(Facts.read(**parts), hands, pack), parts["rules"])

    @classmethod
    def _dealt(cls, games: Games, rules: Rules, deck: CardsLike) -> Self:
        decks_of(games)[:] = parse_deck(deck, rules.pack)
        kernels.deal_given_decks(games)
        return cls(games, rules)

    @cached_property
    def hands(self) -> tuple[Cards, ...]:
        """Each seat's cards, by id."""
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
        """What one seat knows of this position.

        Raises:
            InputError: If there is no such seat.
        """
        return View(self._games, self.rules, read_seat("seat", seat, self.rules))

    def with_new_signals(self, seed: Seed = None) -> Self:
        """The same position as another episode, in which each side has a new `View.signal`.

        Mixtures then draw their members anew. A position that was made from a deck, from cards or
        from text has no signals before this call.

        Args:
            seed: An integer or a NumPy generator. None draws one from the operating system.
        """
        games = self._games.copy()
        kernels.draw_signals(games, np.array([NOBODY]), key_of(seed))
        return type(self)(games, self.rules)

    def play(self, move: Move) -> Self:
        """The position after a move. After a deal's last card, that deal is scored.

        Raises:
            InputError: If the move is not one of `legal_moves`.
        """
        self.index_of(move)
        games = self._games.copy()
        kernels.play_moves(games, np.array([pack_move(move)]))
        return type(self)(games, self.rules)

    def touch(self, card: int) -> Self:
        """The position after one action of an environment, which may leave a move unfinished.

        Args:
            card: A card of the hand, or in mid-move a table card that tells the captures apart.

        Raises:
            InputError: If the action mask does not allow that card.
        """
        if not is_integer(card) or not 0 <= card < CARDS:
            raise not_an_action(card)
        games = self._games.copy()
        if self.to_move is None or not kernels.touchable_cards(games) >> int(card) & 1:
            raise InputError(f"In this position, {describe_illegal(games, int(card))}")
        learner_kernels.touch_views(
            games, self._games, np.array([int(card)]), index := np.array([0])
        )
        return (
            type(self)(games, self.rules) if index[0] < 0 else self.play(self.legal_moves[index[0]])
        )

    def next_deal(self, deck: CardsLike) -> Self:
        """The start of a match's next deal.

        Args:
            deck: All the game's cards, in the order of dealing.

        Raises:
            InputError: If this deal is not finished, the episode is over, or the deck is wrong.
        """
        if self.done or self.to_move is not None:
            reason = "the episode is over" if self.done else "this deal is not finished"
            raise InputError(f"There is no next deal: {reason}.")
        games = self._games.copy()
        games["deal"] += 1
        return self._dealt(games, self.rules, deck)

    def render(self, seat: int | None = None) -> str:
        """The position as several lines of text, as `render_mode="ansi"` shows it.

        Args:
            seat: Show only this seat's hand. None shows every hand.
        """
        lines = [f"{self.rules}: {self.plays} played, {len(self.pack)} in the pack"]
        if self.history:
            lines.append(f"last     {self.history[-1]}")
        lines.append(f"table    {format_cards(self.table)}")
        for holder, hand in enumerate(self.hands):
            mark = ">" if holder == self.to_move else " "
            view = self.view(holder)
            pending = "" if view.pending is None else f"  (playing {view.pending}"
            pending += f", touched {format_cards(view.touched)})" if pending else ""
            cards = (
                f"{format_cards(hand)}{pending}"
                if seat in (None, holder)
                else f"{len(hand)} hidden"
            )
            lines.append(f"seat {holder} {mark} {cards}")
        for side, (pile, points) in enumerate(zip(self.piles, self.points, strict=True)):
            lines.append(
                f"side {side}   {len(pile)} cards taken; "
                f"{sum(points.values())} points ({describe_points(points)})"
            )
        return "\n".join(lines)
