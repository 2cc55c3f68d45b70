"""A match so far: its decks and moves, and the position that they lead to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from scopa_env import Card, DealRecord, Move, Position, Rules


@dataclass(frozen=True)
class Match:
    deals: tuple[DealRecord, ...]
    opening: Position  # of the current deal
    before: Position  # the latest play
    position: Position
    movers: tuple[int | None, ...] = ()  # the seat that made each move, in all deals

    @classmethod
    def start(cls, rules: Rules, deck: Sequence[Card]) -> Self:
        position = Position.from_deck(deck, rules, "match")
        return cls((DealRecord(deck, ()),), position, position, position)

    def next_deal(self, deck: Sequence[Card]) -> Self:
        position = self.position.next_deal(deck)
        deals = (*self.deals, DealRecord(deck, ()))
        return type(self)(deals, position, position, position, self.movers)

    def play(self, move: Move) -> Self:
        *earlier, deal = self.deals
        position = self.position.play(move)
        score = position.score if position.to_move is None else None
        deals = (*earlier, DealRecord(deal.deck, (*deal.moves, move), score))
        movers = (*self.movers, self.position.to_move)
        return replace(self, deals=deals, before=self.position, position=position, movers=movers)

    @property
    def turn(self) -> int:
        """How many moves have been made, in all deals."""
        return len(self.movers)

    @property
    def winner(self) -> int:
        """The side that won a finished match."""
        return self.position.score.index(max(self.position.score))

    def score_against_computer(self, side: int) -> int:
        own, other = self.position.score[side], self.position.score[1 - side]
        short = max(self.position.rules.target - other, 0)
        return 10 * own + 10 * short + 100 * (self.winner == side)
