"""The players `hard` and `master`: a network whose choice a search may overrule."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from agents.evaluation.duplicate import Decks, play_deal
from agents.neural.export import Agent
from agents.neural.player import SLICE, NetworkPlayer
from agents.neural.ragged import best_moves, log_softmax
from agents.search.endgame import Values, solve
from agents.search.stakes import FOR_POINTS, MatchOdds, Stakes
from agents.search.worlds import sample_worlds
from scopa_env import InputError, Move, Moves, Rules, View, Views
from scopa_env.engine import kernels
from scopa_env.engine.bits import CARDS, Floats, Ints
from scopa_env.engine.state import Games
from scopa_env.moves import list_moves
from scopa_env.seeds import to_key

# A weight too small to do anything but choose among equally good moves.
_TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Search:
    """Every budget is a count, so a seed reproduces a game."""

    solve_from: int = 12  # with this many plays left, worlds are solved exactly
    solved_worlds: int = 128
    rolled_worlds: int = 0  # before that, so many are played on by the network; 0: no search
    roll_from: int = 32  # earlier, a search gains nothing that can be measured
    horizon: int = 8  # plays, after which the critic judges a world
    handover: int = 8  # plays left at which a rolled world goes to the solver
    casual: float = 0.3  # with two seats, the weight of an opponent who plays the obvious move
    trust: float = 0.9  # the weight of the network's belief against a uniform deal
    candidates: int = 4
    unlikely: float = 0.003  # a move below this probability is not rolled out
    solved_prior: float = 0.025  # points for each unit of a move's log-probability
    rolled_prior: float = 0.04


def master_search(rules: Rules) -> Search:
    """With cards still to be dealt, short looks into many worlds do best."""
    if rules.game == "scopa":
        return Search(solved_worlds=768, rolled_worlds=384, horizon=4, rolled_prior=0.02)
    return Search(solved_worlds=256, rolled_worlds=64)


def _plays_left(games: Games) -> Ints:
    return np.asarray(CARDS - games["table_size"] - games["plays"])


class Hard(NetworkPlayer):
    batch_size = 64

    def __init__(self, agent: Agent, search: Search | None = None) -> None:
        super().__init__(agent)
        self.search = search or Search()

    def _stakes(self, view: View) -> Stakes:
        return FOR_POINTS

    def _solves(self, games: Games) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
        return _plays_left(games) <= self.search.solve_from

    def choose_batch(self, views: Views) -> Ints:
        self.check_rules(views.rules)
        search, moves = self.search, views.moves()
        summaries = self.network.summarise(moves.context)
        scores = self.network.score(moves, summaries)
        choices, priors = best_moves(scores, moves.offsets), log_softmax(scores, moves.offsets)
        solved = self._solves(views._games)
        rolled = (search.rolled_worlds > 0) & (_plays_left(views._games) <= search.roll_from)
        for index in np.flatnonzero((solved | rolled) & (moves.counts > 1)).tolist():
            prior = priors[moves.offsets[index] : moves.offsets[index + 1]]
            wanted = np.argsort(-prior, kind="stable")
            if not solved[index]:
                wanted = wanted[prior[wanted] > np.log(search.unlikely)][: search.candidates]
            if len(wanted) > 1:
                view = views[index]
                stakes = self._stakes(view)
                casual = search.casual if view.rules.seats == 2 else 0
                casual = min(casual, _TIE_BREAK) if _nothing_hidden(view) else casual
                values = self._judge(view, wanted, summaries[index], stakes, casual) / stakes.point
                if not _nothing_hidden(view):
                    weight = search.solved_prior if solved[index] else search.rolled_prior
                    values += weight * prior[wanted]
                choices[index] = wanted[values.argmax()]
        return choices

    def _judge(
        self, view: View, wanted: Ints, summary: Floats, stakes: Stakes, casual: float = 0
    ) -> Values:
        """The mean outcome of some of a view's moves, each tried in the same worlds."""
        search, solved = self.search, self._solves(view._games)[0]
        number = search.solved_worlds if solved else search.rolled_worlds
        number = 1 if _nothing_hidden(view) else number
        belief = self.network.belief(summary)
        worlds = sample_worlds(view._games, belief, search.trust, number, to_key(self.roll()))
        tried = worlds.take(np.tile(np.arange(number), len(wanted)))
        kernels.play_moves(tried, np.repeat(list_moves(view._games)[1][wanted], number))
        side = view.seat % 2
        if solved:
            values = solve(tried, side, stakes.payoffs, False)
            if casual:
                values += casual * (solve(tried, side, stakes.payoffs, True) - values)
        else:
            parts = np.array_split(tried, -(-len(tried) // SLICE))
            values = np.concatenate([self._roll_out(p, view.rules, side, stakes) for p in parts])
        return np.asarray(values.reshape(len(wanted), number).mean(axis=1))

    def _roll_out(self, worlds: Games, rules: Rules, side: int, stakes: Stakes) -> Values:
        """Let the network play every seat, each from its own knowledge, and judge the result."""
        packed = np.empty(len(worlds), np.int64)
        for depth in range(CARDS):
            if _plays_left(worlds)[0] <= self.search.handover:
                break
            choices = np.zeros(len(worlds), np.int64)
            if kernels.move_offsets(worlds)[-1] > len(worlds):
                moves = Moves.of(worlds)
                summaries = self.network.summarise(moves.context)
                scores = self.network.score(moves, summaries)
                # The critic has only ever judged positions with a choice.
                if depth >= self.search.horizon and moves.counts.min() > 1:
                    ahead = self.network.value(worlds, moves, summaries, scores)
                    scope = worlds["scope"][:, side] - worlds["scope"][:, 1 - side]
                    ours = worlds["seat"][0] % 2 == side
                    return stakes.of_forecasts(scope + (ahead if ours else -ahead))
                choices = best_moves(scores, moves.offsets)
            kernels.find_moves(worlds, choices, packed)
            kernels.play_moves(worlds, packed)
        return solve(worlds, side, stakes.payoffs, False)


def _nothing_hidden(view: View) -> bool:
    """With two seats and an empty pack, the other hand is all that is unseen."""
    return view.rules.seats == 2 and view._field("dealt") == CARDS


class Master(Hard):
    batch_size = 2
    _ODDS_FROM_DEALS = 1024

    def __init__(self, agent: Agent, search: Search) -> None:
        super().__init__(agent, search)
        self._odds: dict[Rules, MatchOdds] = {}

    def _stakes(self, view: View) -> Stakes:
        if view.episode != "match":
            return FOR_POINTS
        if view.rules not in self._odds:
            self._odds[view.rules] = MatchOdds(self._endings(view.rules), view.rules.target)
        return self._odds[view.rules].stakes(view)

    def _endings(self, rules: Rules) -> Ints:
        """The points of some deals that the bare network plays against itself."""
        games = Decks(rules, 0, domain="selection").start(range(self._ODDS_FROM_DEALS))
        play_deal(games, rules, [partial(NetworkPlayer.choose_batch, self)] * 2)
        return np.asarray(games["score"])

    def values(self, view: View) -> dict[Move, float]:
        """Each legal move's estimated value: the deal's margin, or the chance to win the match."""
        if not view.legal_moves:
            raise InputError(f"Seat {view.seat} has no move to make in this view.")
        self.check_rules(view.rules)
        [summary] = self.network.summarise(Moves.of(view._games).context)
        values = self._judge(view, np.arange(len(view.legal_moves)), summary, self._stakes(view))
        if view.episode == "match":
            values = values.clip(0, 1)
        return dict(zip(view.legal_moves, values.tolist(), strict=True))
