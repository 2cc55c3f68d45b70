"""What the seat to move knows, worked out from the graph's inputs."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.export.onnx.graph.captures import sweepers, takers
from agents.export.onnx.graph.cards import Moves, count, flags, in_every_suit, ranks_in, some
from agents.export.onnx.graph.values import Value, look_up, one_hot, stack, where
from scopa_env import Rules, card_set
from scopa_env.arrays import Bools
from scopa_env.engine.encoding import knowledge as evidence
from scopa_env.engine.encoding.knowledge import _CHANCE, cards_held, next_hand_size, turn_order
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import MAX_SEATS, Game
from scopa_env.engine.rules.sizes import (
    cards_dealt,
    deal_length,
    round_length,
    seat_after,
    side_of,
)
from scopa_env.game.rules import new_games

# A play's age is 0 for the newest.
AGES = np.arange(CARDS)[:, None]


def _game_at(rules: Rules, plays: int) -> Any:
    """The engine's record after so many plays, without the cards."""
    [game] = new_games(rules, 1).view(np.recarray)
    game.plays, game.dealt = plays, cards_dealt(rules, plays)
    game.seat = seat_after(rules, game.leader, plays)
    return game


class Knowledge:
    """`own` is the pile of the side to move, and `other` the other side's."""

    def __init__(self, rules: Rules, inputs: Mapping[str, Value]) -> None:
        self.rules, self.pack = rules, flags(card_set(rules.pack))
        self.hand, self.table = inputs["hand"], inputs["table"]
        self.own, self.other = inputs["piles"].row(0), inputs["piles"].row(1)
        self.last_taker, self.scope = inputs["last_taker"], inputs["scope"]
        self.score, self.match = inputs["score"], inputs["match"]
        self.moves = Moves.of(inputs["legal_moves"])
        # By age, and filled up with zeros, so that no later shape depends on its length.
        padded = stack(np.zeros((CARDS, 2 * CARDS), np.int64), inputs["history"])
        self.history = Moves.of(padded.row(slice(None, -CARDS - 1, -1)))

        self.untaken = self.pack & ~(self.own | self.other)
        self.unseen = self.untaken & ~(self.hand | self.table)
        self.plays = count(self.table + self.own + self.other) - rules.table_size
        # For each move, the hand and the table after it.
        self.kept, self.left = self.hand - self.moves.card, self.table + self.moves.change

    def by_ply(self, fact: Callable[[Game], float]) -> Value:
        """Something that the engine tells from the number of plays alone."""
        games = (_game_at(self.rules, plays) for plays in range(deal_length(self.rules)))
        return look_up(np.array([fact(game) for game in games]), self.plays)

    def held_by(self, step: int) -> Value:
        """The size of the hand so many seats on."""
        return self.by_ply(lambda game: cards_held(game, seat_after(game, game.seat, step)))

    @cached_property
    def order(self) -> Value:
        """The seat's turn in each round, one-hot."""
        return one_hot(self.by_ply(lambda game: turn_order(game, game.seat)), MAX_SEATS)

    @cached_property
    def is_heir(self) -> Value:
        """Whether the side would get the table: it took last, or nobody has and it deals."""
        deals = self.by_ply(lambda game: side_of(game.seat) == side_of(game.leader - 1))
        return where(some(self.last_taker), self.last_taker.at(0), deals)

    @cached_property
    def _next_hand_size(self) -> Value:
        return self.by_ply(next_hand_size)

    def chance_of_any(self, pool: Value, wanted: Value, table: NDArray[Any] = _CHANCE) -> Value:
        """That the next seat's hand, drawn uniformly from a pool of cards, holds a wanted one.

        `table` is the engine's, or one that is derived from it.
        """
        sizes = table[:, : self.rules.hand_size + 1]
        return look_up(sizes, count(pool), self._next_hand_size, count(pool & wanted))

    @cached_property
    def players(self) -> Bools:
        """[age, step]: the play was made by the seat so many steps after the one to move."""
        steps = [seat_after(self.rules, 0, -1 - age) for age in range(CARDS)]
        return np.eye(MAX_SEATS, dtype=bool)[steps]

    @cached_property
    def in_this_round(self) -> Value:
        """By age: whether a play was made from the hands now held."""
        return self.plays % round_length(self.rules) > AGES

    @cached_property
    def tables(self) -> tuple[Value, Value]:
        """By age: the table that each play found, and the one that it left."""
        found = self.table - self.history.change.running_sum(axis=0)
        made = some(self.history.card)
        return found & made, (found + self.history.change) & made

    @cached_property
    def evidence(self) -> list[Value]:
        """By kind, [step, card]: what `encoding/evidence.py` gathers."""
        rules, plays, (found, left) = self.rules, self.history, self.tables
        shown = {
            evidence.LAID: plays.laid,
            evidence.CAPTURED_WITH: plays.card & plays.captures,
            evidence.PASSED_CAPTURE: takers(rules, found) & ~plays.captures,
            evidence.PASSED_SCOPA: sweepers(rules, found) & some(left),
            evidence.OFFERED_SCOPA: sweepers(rules, left),
            evidence.PASSED_RANK: in_every_suit(ranks_in(found & left)),
        }
        return [
            self.players.T @ (shown[kind] & self.in_this_round) > 0
            for kind in range(evidence.KINDS)
        ]

    @property
    def passed_sweepers(self) -> Value:
        """The cards with which the next seat could have swept, and did not."""
        return self.evidence[evidence.PASSED_SCOPA].row(1)
