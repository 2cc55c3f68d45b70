"""Try a view's moves in sampled worlds: solved near the end, and else played on by a model."""

from dataclasses import dataclass

import numpy as np

from agents.ragged import best_moves
from agents.search.beliefs import PLACES
from agents.search.endgame import solve
from agents.search.model import SLICE, Model
from agents.search.stakes import Stakes, by_move, stakes_of
from agents.search.worlds import sample_worlds
from scopa_env import Move, Rules, View
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Floats, Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import deal_length, deck_size, side_of
from scopa_env.internal import games_of, list_moves, require_turn, to_key


@dataclass(frozen=True)
class Search:
    """Every budget is a count, so a seed reproduces a game."""

    solve_from: int = 12  # with this many plays left, worlds are solved exactly
    solved_worlds: int = 128
    rolled_worlds: int = 0  # before that, so many are played on by the model; 0: no search
    roll_from: int = 32  # earlier, a search gains nothing that can be measured
    horizon: int = 8  # plays, after which the critic judges a world
    handover: int = 8  # plays left at which a rolled world goes to the solver
    casual: float = 0.3  # with two seats, the weight of an opponent who plays the obvious move
    trust: float = 0.9  # the weight of the model's belief against a uniform deal
    candidates: int = 4
    unlikely: float = 0.003  # a move below this probability is not rolled out
    solved_prior: float = 0.025  # points for each unit of a move's log-probability
    rolled_prior: float = 0.04


# The critic judges the first choice after each move, and nothing is solved.
GLANCE = Search(solve_from=0, rolled_worlds=64, horizon=0, handover=0)


def plays_left(games: Games, rules: Rules) -> Ints:
    return np.asarray(deal_length(rules) - games["plays"])


def nothing_hidden(view: View) -> bool:
    """With two seats and an empty pack, the other hand is all that is unseen."""
    return view.rules.seats == 2 and bool(games_of(view)["dealt"][0] == deck_size(view.rules))


@dataclass(frozen=True)
class Lookahead:
    model: Model
    search: Search
    view: View
    stakes: Stakes

    def judge(self, wanted: Ints, belief: Floats | None, seed: int, casual: float = 0) -> Doubles:
        """The mean outcome of some of the view's moves, each tried in the same worlds."""
        search, known = self.search, games_of(self.view)
        solved = plays_left(known, self.view.rules)[0] <= search.solve_from
        number = search.solved_worlds if solved else search.rolled_worlds
        number = 1 if nothing_hidden(self.view) else number
        trust = 0.0 if belief is None else search.trust
        belief = np.zeros((PLACES, CARDS), np.float32) if belief is None else belief
        worlds = sample_worlds(known, belief, trust, number, to_key(seed))
        tried = worlds.take(np.tile(np.arange(number), len(wanted)))
        kernels.play_moves(tried, np.repeat(list_moves(known)[1][wanted], number))
        if solved:
            values = self._solve(tried)
            if casual:
                values += casual * (self._solve(tried, casual=True) - values)
        else:
            parts = np.array_split(tried, -(-len(tried) // SLICE))
            values = np.concatenate([self._roll_out(part) for part in parts])
        return np.asarray(values.reshape(len(wanted), number).mean(axis=1))

    def _solve(self, worlds: Games, casual: bool = False) -> Doubles:
        return solve(worlds, side_of(self.view.seat), self.stakes.payoffs, casual)

    def _roll_out(self, worlds: Games) -> Doubles:
        """Let the model play every seat, each from its own knowledge, and judge the result."""
        side, packed = side_of(self.view.seat), np.empty(len(worlds), np.int64)
        for depth in range(plays_left(worlds, self.view.rules)[0] - self.search.handover):
            choices = np.zeros(len(worlds), np.int64)
            if kernels.move_offsets(worlds)[-1] > len(worlds):
                reading = self.model.read(worlds, self.view.rules)
                # The critic has only ever judged positions with a choice.
                judged = depth >= self.search.horizon and np.diff(reading.offsets).min() > 1
                if judged and (ahead := reading.values()) is not None:
                    scope = worlds["scope"][:, side] - worlds["scope"][:, 1 - side]
                    ours = side_of(worlds["seat"][0]) == side
                    return self.stakes.of_forecasts(scope + (ahead if ours else -ahead))
                choices = best_moves(reading.scores, reading.offsets)
            kernels.find_moves(worlds, choices, packed)
            kernels.play_moves(worlds, packed)
        return self._solve(worlds)


def value_moves(model: Model, search: Search, view: View, seed: int) -> dict[Move, float]:
    """Every legal move's value, as `Player.values` gives it."""
    require_turn(view)
    belief = model.read(games_of(view), view.rules).belief(0)
    lookahead = Lookahead(model, search, view, stakes_of(view, model.match_odds))
    return by_move(view, lookahead.judge(np.arange(len(view.legal_moves)), belief, seed))
