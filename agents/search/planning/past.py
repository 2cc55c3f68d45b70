"""How likely a seat's plays were, for each hand that it may hold now.

That depends on its own hand alone, and not on where the other hidden cards are. So the seats can be
weighed one by one, and a deal of the hidden cards weighs the product.
"""

from collections.abc import Sequence

import numpy as np

from agents.search.planning.effort import Effort
from agents.search.planning.styles import Style, chances_by_style
from scopa_env import Rules
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inner
from scopa_env.engine.rules.bits import card_of, only, table_before, taken_by, won_by
from scopa_env.engine.rules.captures import is_scopa
from scopa_env.engine.rules.deal import first_recorded, recorded_plays
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.sizes import cards_dealt, round_length, seat_after, side_of
from scopa_env.internal import list_moves

_ROWS_AT_ONCE = 1024


@inner
def _take_back(game: Game) -> None:
    """Undo the latest play of a running deal."""
    if game.plays % round_length(game) == 0:
        for seat in range(MAX_SEATS):
            game.hands[seat] = 0
    game.plays, game.seat = game.plays - 1, seat_after(game, game.seat, -1)
    move, side = game.history[game.plays], side_of(game.seat)
    game.history[game.plays] = game.touched = 0
    game.dealt = cards_dealt(game, game.plays)
    game.hands[game.seat] |= only(card_of(move))
    game.played[game.seat] &= ~only(card_of(move))
    game.table = table_before(game.table, move)
    game.piles[side] &= ~won_by(move)
    game.scope[side] -= is_scopa(game, game.table, move, game.plays)
    if taken_by(move):
        game.last_taker = NOBODY
        for ply in range(first_recorded(game), game.plays):
            if taken_by(game.history[ply]):
                game.last_taker = seat_after(game, game.leader, ply)


@allocating_kernel
def before_each_play(known: Games) -> Games:
    """A view's game before each recorded play. Another's hand holds what it has played since."""
    past = np.empty(recorded_plays(known[0]), known.dtype)
    for index in range(len(past) - 1, -1, -1):
        past[index] = past[index + 1] if index + 1 < len(past) else known[0]
        _take_back(past[index])
    return past


class Witness:
    """One other seat's plays in this deal, and the styles that may explain them."""

    def __init__(
        self, known: Games, rules: Rules, seat: int, styles: Sequence[Style], effort: Effort
    ) -> None:
        self.seat, self.styles, self._rules, self._effort = seat, styles, rules, effort
        past = before_each_play(known)
        past = past[past["seat"] == seat]
        self._history, current = known["history"][0], past["dealt"] == known["dealt"][0]
        self._this_round = past[current]
        # The hands of earlier rounds have been played out, so they are known.
        priors = np.array([style.prior for style in styles])
        self._priors = priors * self._likelihoods(past[~current], np.zeros(1, np.int64))[0]

    def weigh(self, hands: Ints) -> Doubles:
        """[hand, style]: the style's prior times the chance that it would have played so."""
        step = _ROWS_AT_ONCE // max(len(self._this_round), 1)
        parts = (hands[at : at + step] for at in range(0, len(hands), step))
        likelihoods = np.concatenate([self._likelihoods(self._this_round, one) for one in parts])
        return np.asarray(self._priors * likelihoods)

    def _likelihoods(self, turns: Games, hands: Ints) -> Doubles:
        if not len(turns):
            return np.ones((len(hands), len(self.styles)))
        games = turns.repeat(len(hands))
        games["hands"][:, self.seat] |= np.tile(hands, len(turns))
        self._effort.read(games)
        offsets, moves = list_moves(games)
        self._effort.ask((style.model for style in self.styles), len(moves))
        made = moves == self._history[games["plays"]].repeat(np.diff(offsets))
        chances = chances_by_style(self.styles, games, self._rules, offsets)[:, made]
        return np.asarray(chances.reshape(len(self.styles), len(turns), -1).prod(axis=1).T)
