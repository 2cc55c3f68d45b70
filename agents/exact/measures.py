"""Exact figures of any player: exploitability, the best response, margins and weaknesses."""

import heapq
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from agents.exact.passes import exploitability_in, for_each_move, leaders_margin, reach_of, respond
from agents.exact.strategies import (
    TabularPlayer,
    loading,
    lookup_of,
    progress_bar,
    strategy_of,
    what_was_measured,
)
from agents.exact.tree import Subgame, Subgames, solvable_rules
from agents.players.outside.python import name_of, opened
from agents.players.outside.watched import Watched
from agents.runtime.terminal import stopping_like_ctrl_c
from scopa_env import InputError, Move, Player, Rules, RulesLike, View
from scopa_env.arrays import Doubles
from scopa_env.errors import whole_number
from scopa_env.pickling import Pickled
from scopa_env.players import PlayerLike
from scopa_env.seeds import sub_seed

_ROUNDING = 1e-12
MAX_DRAWS = 10_000
MAX_WEAKNESSES = 100_000


@contextmanager
def _watching(player: PlayerLike, rules: Rules, progress: bool) -> Iterator[Watched]:
    with loading(progress), opened(player, rules) as loaded:
        yield loaded if isinstance(loaded, Watched) else Watched(name_of(player), loaded)


@contextmanager
def _asking(
    players: Sequence[PlayerLike], subgames: Subgames, seed: int, draws: int, progress: bool
) -> Iterator[Iterator[tuple[Subgame, list[Doubles]]]]:
    """Load the players, and give each subgame in turn with each player's strategy there."""
    whole_number("draws", draws, 1, MAX_DRAWS)
    with stopping_like_ctrl_c(), threadpool_limits(1, "blas"), ExitStack() as stack:
        watched = [
            stack.enter_context(_watching(player, subgames.rules, progress)) for player in players
        ]
        what = f"Asking {' and '.join(player.name[-20:] for player in watched)}"
        advance = stack.enter_context(progress_bar(what, len(subgames) * len(watched), progress))

        def ask(index: int) -> tuple[Subgame, list[Doubles]]:
            subgame = subgames[index]
            for place, player in enumerate(watched):
                player.reseed(sub_seed(seed, index, place))
            return subgame, [
                strategy_of(player, subgame, player.batch_size, draws, advance)
                for player in watched
            ]

        yield map(ask, range(len(subgames)))
    for player in watched:
        if not player.probabilities_are_exact():
            warnings.warn(what_was_measured(player.name, draws), stacklevel=4)


def exploitability(
    player: PlayerLike,
    game: str | Rules,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    draws: int = 1,
    progress: bool = True,
) -> float:
    """The points a deal that a seat gains by its best response, as a mean over the seats.

    The other seats, its partner too, play on as the player does. This is NashConv divided by the
    number of seats. With four seats, two partners who deviate together can take more.

    A player may use random numbers that its `probabilities` do not show. The figure is then an
    upper bound in expectation, and a warning says so.

    Args:
        player: A name, a path or an object.
        game: The name of a small game, or whole `Rules`.
        rules: House rules, with a game's name.
        seed: Seeds such a player.
        draws: How many of such a player's choices are averaged in each information state.
        progress: Whether to show a bar.

    Raises:
        InputError: If the game is too large, or an argument is wrong.
        PlayerError: If a player fails, or its probabilities are no distribution.
    """
    with _asking([player], Subgames(solvable_rules(game, rules)), seed, draws, progress) as asked:
        return fmean(exploitability_in(subgame, strategy) for subgame, [strategy] in asked)


def expected_margin(
    a: PlayerLike,
    b: PlayerLike,
    game: str | Rules,
    *,
    rules: RulesLike = None,
    side: int | None = None,
    seed: int = 0,
    draws: int = 1,
    progress: bool = True,
) -> float:
    """The exact mean of a's points less b's in one deal: what an evaluation estimates.

    Args:
        a: A name, a path or an object.
        b: Its opponent.
        game: The name of a small game, or whole `Rules`.
        rules: House rules, with a game's name.
        side: That of `a`: 0 leads and 1 deals. None gives the mean of both.
        seed: As for `exploitability`.
        draws: As for `exploitability`.
        progress: Whether to show a bar.

    Raises:
        InputError: If the game is too large, or an argument is wrong.
        PlayerError: If a player fails, or its probabilities are no distribution.
    """
    sides = (0, 1) if side is None else (whole_number("side", side, 0, 1),)

    def margin(subgame: Subgame, both: list[Doubles], side: int) -> float:
        own = for_each_move(subgame.tree, subgame.tree.seats % 2 == side)
        lead = leaders_margin(subgame, np.where(own, both[0], both[1]))
        return -lead if side else lead

    with _asking([a, b], Subgames(solvable_rules(game, rules)), seed, draws, progress) as asked:
        return fmean(margin(subgame, both, side) for subgame, both in asked for side in sides)


def best_response(
    player: PlayerLike,
    game: str | Rules,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    draws: int = 1,
    progress: bool = True,
) -> Player:
    """The play that gains most in each seat, while all other seats play as `player` does.

    With four seats it is the best response beside `player` as a partner, and not that of a pair.

    Args:
        player: A name, a path or an object.
        game: The name of a small game, or whole `Rules`.
        rules: House rules, with a game's name.
        seed: As for `exploitability`.
        draws: As for `exploitability`.
        progress: Whether to show a bar.

    Returns:
        A deterministic player. In a state that `player` never leads to, it makes its first move.

    Raises:
        InputError: If the game is too large, or an argument is wrong.
        PlayerError: If a player fails, or its probabilities are no distribution.
    """

    def best(subgame: Subgame, strategy: Doubles) -> Doubles:
        starts, values = subgame.tree.offsets[:-1], respond(subgame.tree, strategy)[1]
        tops = np.flatnonzero(
            values == for_each_move(subgame.tree, np.maximum.reduceat(values, starts))
        )
        return np.bincount(tops[np.searchsorted(tops, starts)], minlength=len(values)).astype(float)

    resolved = solvable_rules(game, rules)
    with (
        _watching(player, resolved, progress) as watched,
        _asking([watched], Subgames(resolved), seed, draws, progress) as asked,
    ):
        lookup = lookup_of((subgame, best(subgame, strategy)) for subgame, [strategy] in asked)
    name = f"best_response:{watched.name}"
    return TabularPlayer(name, resolved, lookup, watched.network_hashes()[:1])


def load_best_response(name: str | None, rules: Rules) -> Player:
    """The entry point of the player `best_response:NAME`."""
    if not name:
        raise InputError("Name the player to answer, as in best_response:greedy.")
    return best_response(name, rules)


@dataclass(frozen=True)
class Weakness(Pickled):
    """An information state in which a player gives points away.

    Attributes:
        view: The state.
        loss: Its share of the exploitability, in points a deal.
        chance: The probability that a deal of the player against itself comes here.
        probabilities: The player's, by move.
        values: By move, the deal's mean margin if the seat plays its best afterwards.
    """

    public_name = "agents.exact.Weakness"

    view: View
    loss: float
    chance: float
    probabilities: dict[Move, float]
    values: dict[Move, float]

    def __str__(self) -> str:
        moves = (
            f"  {move}: worth {value:+z.2f}, played {self.probabilities[move]:.0%}"
            for move, value in sorted(self.values.items(), key=lambda item: -item[1])
        )
        head = f"{self.loss:.2g} points a deal, in {100 * self.chance:.2g}% of deals: {self.view}"
        return "\n".join([head, *moves])


def weaknesses(
    player: PlayerLike,
    game: str | Rules,
    top: int = 10,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    draws: int = 1,
    progress: bool = True,
) -> list[Weakness]:
    """The information states in which a player loses most to a best response.

    Args:
        player: A name, a path or an object.
        game: The name of a small game, or whole `Rules`.
        top: The most states to give.
        rules: House rules, with a game's name.
        seed: As for `exploitability`.
        draws: As for `exploitability`.
        progress: Whether to show a bar.

    Returns:
        The worst first. The losses of all states add up to the exploitability.

    Raises:
        InputError: If the game is too large, or an argument is wrong.
        PlayerError: If a player fails, or its probabilities are no distribution.
    """
    top = whole_number("top", top, 1, MAX_WEAKNESSES)
    subgames = Subgames(solvable_rules(game, rules))
    worst: list[Weakness] = []
    with _asking([player], subgames, seed, draws, progress) as asked:
        for subgame, [strategy] in asked:
            found = _weaknesses(subgame, strategy, top, subgame.deals * len(subgames))
            worst = heapq.nlargest(top, [*worst, *found], key=lambda weakness: weakness.loss)
    return worst


def _weaknesses(subgame: Subgame, strategy: Doubles, top: int, deals: int) -> Iterator[Weakness]:
    tree, starts = subgame.tree, subgame.tree.offsets[:-1]
    values, own_reach = respond(tree, strategy)[1], reach_of(tree, strategy)[tree.parents]
    # If every ending paid 1, a move's value would be the probability that the others lead to it.
    weights = np.abs(respond(tree._replace(margins=np.ones_like(tree.margins)), strategy)[1])
    regrets = np.maximum.reduceat(values, starts) - np.add.reduceat(strategy * values, starts)
    losses = own_reach * regrets * (regrets > _ROUNDING) / deals / subgame.rules.seats
    for state in np.argsort(-losses, kind="stable")[:top].tolist():
        if not losses[state] > 0:
            break
        view, moves = subgame.states[state], slice(*tree.offsets[state:][:2])
        yield Weakness(
            view,
            float(losses[state]),
            float(own_reach[state] * weights[moves.start] / deals),
            dict(zip(view.legal_moves, strategy[moves].tolist(), strict=True)),
            dict(zip(view.legal_moves, (values[moves] / weights[moves]).tolist(), strict=True)),
        )
