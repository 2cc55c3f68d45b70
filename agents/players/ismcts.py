"""Single-observer information-set Monte Carlo tree search (Cowling et al., 2012).

A node is keyed by the moves since the root alone. So where hands are dealt again, as in Scopa, the
tree does not branch on the searcher's own later hands: it pools its statistics over them.
"""

import math
from typing import Any

import numpy as np

from agents.search.determinization import fitted_belief
from agents.search.utility import greedy_odds, in_range
from scopa_env import Rules, View, Views
from scopa_env.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.knowledge import deal_hidden
from scopa_env.engine.policies import greedy_move, random_move
from scopa_env.engine.rules.bits import CARDS, NO_MOVE
from scopa_env.engine.rules.deal import deal_is_over, play
from scopa_env.engine.rules.moves import count_moves, first_move, index_of, next_move
from scopa_env.engine.rules.randomness import below, fold
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.scoring import margin
from scopa_env.engine.rules.sizes import side_of
from scopa_env.pickling import Data
from scopa_env.players import PickledPlayer, PlayerName
from scopa_env.seeds import to_key

ITERATIONS, MAX_ITERATIONS = 4000, 1_000_000
# The c of UCT's mean + c * sqrt(2 * ln(times offered) / visits).
EXPLORATION = 2.0
RANDOM_PERCENT = 30

# The tree is a hash table of edges, keyed by parent and move. An unused one has no visits.
_EDGE = np.dtype(
    [("move", "i8"), ("parent", "i4"), ("visits", "i4"), ("offered", "i4"), ("margins", "i4")]
)
_ROOT = -1


@inline
def _edge(tree: Any, parent: int, move: int) -> int:
    """The place of an edge, or the free place where it belongs."""
    place = below(fold(move, parent), len(tree))
    while tree[place].visits and (tree[place].move != move or tree[place].parent != parent):
        place = place + 1 if place + 1 < len(tree) else 0
    return place


@inner
def _select(tree: Any, logs: Any, parent: int, world: Game, key: int) -> int:
    """A random untried edge among those legal in this world, or else the best by UCT."""
    best, best_move, best_value, untried = 0, NO_MOVE, -math.inf, 0
    move = first_move(world)
    while move != NO_MOVE:
        place = _edge(tree, parent, move)
        edge = tree[place]
        if edge.visits:
            edge.offered += 1
            if not untried:
                doubt = math.sqrt(logs[edge.offered] / edge.visits)
                value = edge.margins / edge.visits + EXPLORATION * doubt
                if value > best_value:
                    best, best_value = place, value
        else:
            untried += 1
            if below(fold(key, untried), untried) == 0:
                best, best_move = place, move
        move = next_move(world, move)
    if untried:
        edge = tree[best]
        edge.move, edge.parent, edge.offered, edge.margins = best_move, parent, 1, 0
    return best


@inner
def _play_out(world: Game, key: int) -> None:
    while not deal_is_over(world):
        key = fold(key, 0)
        if below(key, 100) < RANDOM_PERCENT:
            play(world, random_move(world, fold(key, 1)))
        else:
            play(world, greedy_move(world))


@inner
def _iterate(tree: Any, logs: Any, path: Ints, world: Game, key: int) -> None:
    """Walk down the tree in one world, add an edge, play the deal out and back its margin up."""
    side, depth, place = side_of(world.seat), 0, _ROOT
    while not deal_is_over(world):
        place = _select(tree, logs, place, world, fold(key, depth))
        path[depth] = place
        depth += 1
        play(world, tree[place].move)
        if not tree[place].visits:
            break
    _play_out(world, fold(key, CARDS))
    result = margin(world, side)
    for step in range(depth):
        tree[path[step]].visits += 1
        tree[path[step]].margins += -result if step % 2 else result


@inner
def _most_visited(tree: Any, game: Game) -> int:
    best, most = NO_MOVE, -1
    move = first_move(game)
    while move != NO_MOVE:
        visits = tree[_edge(tree, _ROOT, move)].visits
        if visits > most:
            best, most = move, visits
        move = next_move(game, move)
    return best


@inner
def _write_means(tree: Any, game: Game, means: Doubles) -> None:
    move = first_move(game)
    for index in range(len(means)):
        edge = tree[_edge(tree, _ROOT, move)]
        means[index] = edge.margins / edge.visits
        move = next_move(game, move)


@allocating_kernel
def choose_ismcts(games: Games, key: int, iterations: int, means: Doubles) -> Ints:
    """`means` is empty, or with one game takes each of its moves' mean margin."""
    choices = np.zeros(len(games), np.int64)
    path = np.empty(CARDS, np.int64)
    logs = np.empty(iterations + 1)
    for number in range(1, iterations + 1):
        logs[number] = 2 * math.log(number)
    worlds = np.empty(1, games.dtype)
    for index in range(len(games)):
        game = games[index]
        if count_moves(game) == 1 and not len(means):
            continue
        tree = np.zeros(3 * iterations, _EDGE)
        for iteration in range(iterations):
            draw = fold(fold(key, index), iteration)
            worlds[0] = game
            deal_hidden(worlds[0], game.seat, fold(draw, 0))
            _iterate(tree, logs, path, worlds[0], fold(draw, 1))
        choices[index] = index_of(game, _most_visited(tree, game))
        _write_means(tree, game, means)
    return choices


class Ismcts(PickledPlayer):
    """The `ismcts` baseline. It is frozen: a better player gets a new name.

    It is single-observer ISMCTS, except that in Scopa it does not branch on its own later hands.

    Args:
        iterations: The determinizations that are played for each move.
    """

    public_name = "agents.players.Ismcts"
    batch_size = 4

    def __init__(self, iterations: int = ITERATIONS) -> None:
        self.iterations = iterations

    def keywords(self) -> Data:
        return {"iterations": self.iterations}

    def choose_batch(self, views: Views) -> Ints:
        return choose_ismcts(views.raw, to_key(self.roll()), self.iterations, np.empty(0))

    def values_batch(self, views: Views) -> Doubles:
        return np.concatenate([np.empty(0), *map(self._mean_margins, views)])

    def _mean_margins(self, view: View) -> Doubles:
        means = np.empty(len(view.legal_moves))
        choose_ismcts(view.raw, to_key(self.roll()), max(self.iterations, len(means)), means)
        if view.episode == "match":
            means = greedy_odds(view.rules).utility(view).of_predictions(means)
        return in_range(view, means)

    def belief_batch(self, views: Views) -> Doubles:
        """It deals the unseen cards uniformly."""
        shape = len(views), CARDS, views.rules.seats + 1
        return np.reshape([fitted_belief(view) for view in views], shape)


def load_ismcts(argument: str | None, rules: Rules) -> Ismcts:
    return Ismcts(PlayerName.of("ismcts", argument).number(ITERATIONS, MAX_ITERATIONS))
