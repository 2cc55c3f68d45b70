"""The review of a record: what each move lost, judged on what its seat could see."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from agents.analysis.asking import UNITS, Unit, consulting, estimate_values, printable
from agents.evaluation.reports.tables import columns
from agents.runtime.markup import render_page
from agents.runtime.terminal import ProgressBar
from scopa_env import CARDS, InputError, Move, Player, Position, Record, View, Views
from scopa_env.arrays import Doubles
from scopa_env.errors import whole_number
from scopa_env.pickling import Pickled
from scopa_env.pictures import card_svg
from scopa_env.players import PlayerLike
from scopa_env.seeds import MAX_SEED, sub_seed

# A match is all but decided once a side wins it with this probability. From there on, even a
# whole point hardly changes that probability, so moves are also judged by the deal's points.
DECIDED = 0.85
# A move is not better for its points if it lowers the probability of winning by more than this.
_RISK = 0.01
# A loss of at least this share of a mistake is measured by several estimates, and not by one.
_SUSPECT, _CLOSE_LOOKS = 0.6, 3


@dataclass(frozen=True)
class Turn(Pickled):
    """One move of a record.

    Attributes:
        deal: The deal's number, from 1.
        play: The move's number within the deal, from 1.
        position: The position before the move.
        move: The move that was made.
    """

    public_name = "agents.analysis.Turn"

    deal: int
    play: int
    position: Position
    move: Move

    @property
    def seat(self) -> int:
        """The seat that moved."""
        return self.position.to_move or 0

    @property
    def view(self) -> View:
        """What that seat knew."""
        return self.position.view(self.seat)

    @property
    def forced(self) -> bool:
        """Whether it had no other move."""
        return len(self.position.legal_moves) == 1


@dataclass(frozen=True)
class Verdict(Turn):
    """A turn as a player judged it.

    Attributes:
        best: The best move. It is the move made, unless another is measurably better.
        value: The value of the move made.
        best_value: The value of the best move.
        margin: The deal's expected margin in points after the move made, if that move is a
            mistake only by its points, in a match that was all but decided. Otherwise None.
        best_margin: The same after the best move.
    """

    public_name = "agents.analysis.Verdict"

    best: Move
    value: float
    best_value: float
    margin: float | None = None
    best_margin: float | None = None

    @property
    def loss(self) -> float:
        """How much value the move gave up."""
        return self.best_value - self.value

    @property
    def mistake(self) -> bool:
        """Whether it lost half a point, or in a match 5% of the probability of winning.

        Once a side is 85% sure to win the match, losing half a point is a mistake there too.
        """
        return self.margin is not None or self.loss >= UNITS[self.position.episode].mistake


def turns(record: Record) -> Iterator[Turn]:
    """Yield every move of a record, checked against the rules."""
    positions = record.positions()
    for number, deal in enumerate(record.deals, 1):
        position = next(positions)
        for move, after in zip(deal.moves, positions, strict=False):
            yield Turn(number, position.plays + 1, position, move)
            position = after
    next(positions, None)  # This checks the last deal's end.


def _best_move(
    player: Player, view: View, played: int, seeds: Iterator[int], candidates: Sequence[int]
) -> tuple[int, Doubles]:
    """The best of some moves, which is the one played unless another is better, and all values.

    The maximum of noisy estimates is biased upwards. So one estimate picks the best move, and
    fresh ones measure the loss.
    """
    unit, values = UNITS[view.episode], estimate_values(player, view, next(seeds))
    best = max(candidates, key=lambda move: values[move])
    if values[best] > values[played]:
        suspect = values[best] - values[played] >= _SUSPECT * unit.mistake
        looks = [
            estimate_values(player, view, next(seeds))
            for _ in range(_CLOSE_LOOKS if suspect else 1)
        ]
        values = np.mean(looks, axis=0)
    return best if values[best] > values[played] + unit.tie else played, values


def judge(player: Player, turn: Turn, seed: int = 0) -> Verdict:
    """Find a turn's best move, and what the move made lost against it."""
    view, known = turn.view, (turn.deal, turn.play, turn.position, turn.move)
    moves, played = view.legal_moves, view.index_of(turn.move)
    seeds = (sub_seed(seed, turn.deal, turn.play, number) for number in itertools.count())
    best, values = _best_move(player, view, played, seeds, range(len(moves)))
    value = float(values[played])
    verdict = Verdict(*known, moves[best], value, float(values[best]))
    decided = view.episode == "match" and max(value, 1 - value) >= DECIDED
    if not decided or verdict.mistake or turn.forced:
        return verdict

    safe = np.flatnonzero(values >= value - _RISK).tolist()
    best, margins = _best_move(player, Views.of(view).as_single_deals()[0], played, seeds, safe)
    if margins[best] - margins[played] < UNITS["deal"].mistake:
        return verdict
    best_value = max(float(values[best]), value)
    return Verdict(
        *known, moves[best], value, best_value, float(margins[played]), float(margins[best])
    )


@dataclass(frozen=True)
class SeatReview(Pickled):
    """One seat's part of a review. Forced moves do not count.

    Attributes:
        seat: The seat.
        name: Its player's name in the record, or "".
        choices: How many of its moves were not forced.
        mistakes: The verdicts on its mistakes.
        mean_loss: The mean loss over its choices.
    """

    public_name = "agents.analysis.SeatReview"

    seat: int
    name: str
    choices: int
    mistakes: tuple[Verdict, ...]
    mean_loss: float


@dataclass(frozen=True)
class Review(Pickled):
    """What `review` found. It prints as a table.

    Attributes:
        player: The name of the player that judged.
        record: The game.
        moves: A verdict on each move, in order.
        seats: A summary for each seat that was judged.
    """

    public_name = "agents.analysis.Review"

    player: str
    record: Record
    moves: tuple[Verdict, ...]
    seats: tuple[SeatReview, ...]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows what `print` does."""
        printer.text(str(self))

    def __str__(self) -> str:
        unit = UNITS[self.record.episode]
        moves = [
            [
                *map(str, (verdict.deal, verdict.play, verdict.seat, verdict.move)),
                unit.value(verdict.value),
                "forced" if verdict.forced else _loss_in_words(verdict),
                "" if verdict.best == verdict.move else str(verdict.best),
                "mistake" if verdict.mistake else "",
            ]
            for verdict in self.moves
        ]
        seats = [
            [
                str(seat.seat),
                printable(seat.name),
                str(seat.choices),
                str(len(seat.mistakes)),
                unit.gap(seat.mean_loss),
            ]
            for seat in self.seats
        ]
        return "\n".join(
            [
                f"{self.record.rules}, reviewed by {printable(self.player)}. A value is "
                f"{unit.meaning}; a mistake loses {_mistake_in_words(unit)}.",
                "",
                columns(
                    [["deal", "play", "seat", "move", "value", "loss", "best", ""], *moves],
                    left=(3, 6, 7),
                ),
                "",
                columns(
                    [["seat", "player", "choices", "mistakes", "mean loss"], *seats], left=(1,)
                ),
            ]
        )

    def html(self) -> str:
        """The review as one self-contained web page, with every position drawn."""
        cards = {card: card_svg(card) for card in range(CARDS)}
        unit = UNITS[self.record.episode]
        words = {"mistake": _mistake_in_words(unit), "loss": _loss_in_words}
        return render_page(
            "agents.analysis", "review.html", review=self, unit=unit, cards=cards, **words
        )


def _mistake_in_words(unit: Unit) -> str:
    words, points = f"{unit.gap(unit.mistake)} or more", UNITS["deal"]
    if unit is points:
        return words
    return (
        f"{words}, or {points.gap(points.mistake)} points once a side is {DECIDED:.0%} sure to win"
    )


def _loss_in_words(verdict: Verdict) -> str:
    if verdict.margin is None or verdict.best_margin is None:
        return UNITS[verdict.position.episode].gap(verdict.loss)
    return f"{UNITS['deal'].gap(verdict.best_margin - verdict.margin)} points"


def review(
    record: Record, player: PlayerLike | None = None, *, seat: int | None = None, seed: int = 0
) -> Review:
    """Judge the moves of a recorded game, each on what its seat could see.

    Args:
        record: The game.
        player: Who judges: a name, or an object that has `values`. By default, `master`.
        seat: Judge only this seat. By default, all.
        seed: Seeds the player.

    Returns:
        A verdict on each move, and a summary for each seat.

    Raises:
        InputError: If the record breaks the rules, or the player has no values.
        PlayerError: If the player fails.
    """
    if not isinstance(record, Record):
        raise InputError(
            f"review needs one Record, not a {type(record).__name__}. "
            "Take one from scopa_env.read_records."
        )
    whole_number("seed", seed, 0, MAX_SEED)
    last = record.rules.seats - 1
    seats = range(last + 1) if seat is None else [whole_number("seat", seat, 0, last)]
    wanted = [turn for turn in turns(record) if turn.seat in seats]
    with consulting(player, record.rules) as (name, analyst):
        bar = ProgressBar(wanted, "Reviewing", unit="move", leave=False, disable=None, delay=1)
        moves = tuple(judge(analyst, turn, seed) for turn in bar)
    return Review(name, record, moves, tuple(_of_seat(record, moves, number) for number in seats))


def _of_seat(record: Record, moves: Sequence[Verdict], seat: int) -> SeatReview:
    choices = [verdict for verdict in moves if verdict.seat == seat and not verdict.forced]
    name = record.players[seat] if seat < len(record.players) else ""
    mistakes = tuple(verdict for verdict in choices if verdict.mistake)
    return SeatReview(
        seat, name, len(choices), mistakes, fmean([verdict.loss for verdict in choices] or [0])
    )
