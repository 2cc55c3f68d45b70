"""The review of a record: what each move lost, judged on what its seat could see."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from agents.analysis.asking import UNITS, consulting, look, printable
from agents.evaluation.tables import columns
from agents.runtime.markup import render_page
from agents.runtime.terminal import ProgressBar
from scopa_env import InputError, Move, Player, Position, Record, View
from scopa_env.engine.rules.bits import CARDS
from scopa_env.errors import whole_number
from scopa_env.game.facts import read_seat
from scopa_env.pictures.svg import card_svg
from scopa_env.players import PlayerLike
from scopa_env.seeds import MAX_SEED, sub_seed

# A loss of this share of a mistake is looked at more closely, so many times.
_SUSPECT, _CLOSE_LOOKS = 0.6, 3


@dataclass(frozen=True)
class Turn:
    deal: int  # from 1
    play: int  # from 1, within the deal
    position: Position  # before the move
    move: Move

    @property
    def seat(self) -> int:
        return self.position.to_move or 0

    @property
    def view(self) -> View:
        return self.position.view(self.seat)

    @property
    def forced(self) -> bool:
        return len(self.position.legal_moves) == 1


@dataclass(frozen=True)
class Verdict(Turn):
    best: Move
    value: float
    best_value: float

    @property
    def loss(self) -> float:
        return self.best_value - self.value

    @property
    def mistake(self) -> bool:
        return self.loss >= UNITS[self.position.episode].mistake


def turns(record: Record) -> Iterator[Turn]:
    positions = record.positions()
    for number, deal in enumerate(record.deals, 1):
        position = next(positions)
        for move, after in zip(deal.moves, positions, strict=False):
            yield Turn(number, position.plays + 1, position, move)
            position = after
    next(positions, None)  # This checks the last deal's end.


def judge(player: Player, turn: Turn, seed: int = 0) -> Verdict:
    """The best of several noisy estimates flatters itself, so fresh ones measure the loss."""
    view, known = turn.view, (turn.deal, turn.play, turn.position, turn.move)
    played, unit = view.index_of(turn.move), UNITS[view.episode]
    seeds = (sub_seed(seed, turn.deal, turn.play, number) for number in itertools.count())
    values = look(player, view, next(seeds))
    best = int(values.argmax())
    if values[best] > values[played]:
        suspect = values[best] - values[played] >= _SUSPECT * unit.mistake
        looks = [look(player, view, next(seeds)) for _ in range(_CLOSE_LOOKS if suspect else 1)]
        values = np.mean(looks, axis=0)
    best = best if values[best] > values[played] + unit.tie else played
    return Verdict(*known, view.legal_moves[best], float(values[played]), float(values[best]))


@dataclass(frozen=True)
class SeatReview:
    """Only moves with a choice count."""

    seat: int
    name: str
    choices: int
    mistakes: tuple[Verdict, ...]
    mean_loss: float


@dataclass(frozen=True)
class Review:
    player: str
    record: Record
    moves: tuple[Verdict, ...]
    seats: tuple[SeatReview, ...]

    def __str__(self) -> str:
        unit = UNITS[self.record.episode]
        moves = [
            [
                *map(str, (one.deal, one.play, one.seat, one.move)),
                unit.value(one.value),
                "forced" if one.forced else unit.gap(one.loss),
                "" if one.best == one.move else str(one.best),
                "mistake" if one.mistake else "",
            ]
            for one in self.moves
        ]
        seats = [
            [
                str(one.seat),
                printable(one.name),
                str(one.choices),
                str(len(one.mistakes)),
                unit.gap(one.mean_loss),
            ]
            for one in self.seats
        ]
        return "\n".join(
            [
                f"{self.record.rules}, reviewed by {printable(self.player)}. A value is "
                f"{unit.meaning}; a mistake loses {unit.gap(unit.mistake)} or more.",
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
        """One page that needs no other file, with every position drawn."""
        cards = {card: card_svg(card) for card in range(CARDS)}
        unit = UNITS[self.record.episode]
        return render_page("agents.analysis", "review.html", review=self, unit=unit, cards=cards)


def review(
    record: Record, player: PlayerLike | None = None, *, seat: int | None = None, seed: int = 0
) -> Review:
    """Judge every move of a record, or those of one seat."""
    if not isinstance(record, Record):
        raise InputError(
            f"review needs one Record, not a {type(record).__name__}. "
            "Take one from scopa_env.read_records."
        )
    whole_number("seed", seed, 0, MAX_SEED)
    seats = range(record.rules.seats) if seat is None else [read_seat("seat", seat, record.rules)]
    wanted = [turn for turn in turns(record) if turn.seat in seats]
    with consulting(player, record.rules) as (name, analyst):
        bar = ProgressBar(wanted, "Reviewing", unit="move", leave=False, disable=None, delay=1)
        moves = tuple(judge(analyst, turn, seed) for turn in bar)
    return Review(name, record, moves, tuple(_of_seat(record, moves, one) for one in seats))


def _of_seat(record: Record, moves: Sequence[Verdict], seat: int) -> SeatReview:
    choices = [one for one in moves if one.seat == seat and not one.forced]
    name = record.players[seat] if seat < len(record.players) else ""
    mistakes = tuple(one for one in choices if one.mistake)
    return SeatReview(
        seat, name, len(choices), mistakes, fmean([one.loss for one in choices] or [0])
    )
