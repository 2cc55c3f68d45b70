"""A player's strategy in a subgame, from its `probabilities`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from agents.exact.passes import for_each_move, in_proportion, reach_of
from agents.exact.tree import Subgame
from agents.runtime.terminal import ProgressBar
from scopa_env import Player, Views
from scopa_env.arrays import Doubles

# Hears of each share of a subgame that is done.
Advance = Callable[[float], object]
_BARS_WANTED = ContextVar("bars_wanted", default=True)


@contextmanager
def loading(progress: bool) -> Iterator[None]:
    """A job's own `progress` reaches the players that are worked out as they are loaded."""
    token = _BARS_WANTED.set(progress and _BARS_WANTED.get())
    try:
        yield
    finally:
        _BARS_WANTED.reset(token)


@contextmanager
def progress_bar(what: str, subgames: int, shown: bool) -> Iterator[Advance]:
    form = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    shown = shown and _BARS_WANTED.get()
    with ProgressBar(
        desc=what, total=subgames, disable=not shown, leave=False, delay=1, bar_format=form
    ) as bar:
        yield lambda share: bar.update(min(share, subgames - bar.n))


def strategy_of(
    player: Player, subgame: Subgame, batch_size: int, draws: int, advance: Advance
) -> Doubles:
    """Ask play by play, so as to skip what the player's own earlier moves rule out.

    If its probabilities are only draws of its choice, this is the mean of `draws` of them.
    """
    tree, plays = subgame.tree, subgame.views["plays"].copy()
    weights, unasked = np.zeros(tree.offsets[-1]), 1.0
    for ply in np.unique(plays):
        wanted = (plays == ply) & (reach_of(tree, weights)[tree.parents] > 0)
        states, answers = np.flatnonzero(wanted), [np.empty(0)]
        for start in range(0, len(states), batch_size):
            some = states[start : start + batch_size]
            answers.append(_ask(player, Views(subgame.views.take(some), subgame.rules), draws))
            advance(len(some) / len(plays))
        weights[for_each_move(tree, wanted)] = np.concatenate(answers)
        unasked -= len(states) / len(plays)
    advance(unasked)
    return in_proportion(tree, weights)


def _ask(player: Player, views: Views, draws: int) -> Doubles:
    total = player.probabilities(views)
    if not player.probabilities_are_exact():
        total = sum((player.probabilities(views) for _ in range(draws - 1)), total)
    return total


def what_was_measured(name: str, draws: int = 1) -> str:
    """For a player whose probabilities are not exact."""
    kept = "one draw of its choice" if draws == 1 else f"the mean of {draws} draws of its choice"
    return (
        f"{name} may use random numbers that its probabilities do not show. What was measured is "
        f"{kept} in each information state. Its exploitability is then an upper bound: that is on "
        "average at least as exploitable as the player itself."
    )


ONE_SEAT_ONLY = (
    "With four seats, exploitability is what one seat gains by deviating alone. "
    "A pair that deviates together may gain more."
)
