"""Duplicate play: every deck is played twice, with the sides swapped.

The two players are called `a` and `b`, or 0 and 1. A *sample* is one seed's pair of episodes, and
each of them is a *half*: `a` has side 0 in the first half, and side 1 in the second.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scopa_env import CATEGORIES, Positions, Rules, Views
from scopa_env.arrays import Ints

# One sample's result. Journals store it as it is, so its layout must not change.
OUTCOME = np.dtype(
    [
        ("points", "<i2", (2, 2, len(CATEGORIES))),  # by half, player and category
        ("deals", "<i2", 2),  # by half
        ("seconds", "<f4", 2),  # by player: the mean time of a move, or NaN if none was timed
    ]
)
Outcomes = NDArray[np.void]
# A player's `choose_batch`.
Chooser = Callable[[Views], Ints]
# Called after each choice with the games' rows in the outcomes, the player, its views and choices.
MoveWatcher = Callable[[Ints, int, Views, Ints], None]


@dataclass(frozen=True)
class Decks:
    """An endless, numbered series of seeded episodes.

    Attributes:
        rules: The rules of the game.
        seed: Chooses the series.
        match: Whether an episode is a whole match, and not a single deal.
        domain: As for `Positions.deal`. No two domains share a deck.
    """

    rules: Rules
    seed: int
    match: bool = False
    domain: str = "evaluation"

    def deal(self, samples: range) -> Positions:
        """The starting positions of the episodes with these consecutive numbers."""
        return Positions.deal(
            self.rules,
            len(samples),
            self.seed,
            episode="match" if self.match else "deal",
            domain=self.domain,
            first=samples.start,
        )


@dataclass(frozen=True)
class PlayedDeals:
    """One finished deal of each of some samples.

    Attributes:
        rows: `[games]`, each game's row in the outcomes.
        swapped: Whether this is the second half, in which `a` has side 1.
        start: The games before the deal's first play.
        choices: `[plays, games]`, the index of each move that was made.
        end: The games after the deal's last play.
    """

    rows: Ints
    swapped: bool
    start: Positions
    choices: Ints
    end: Positions


def play_duplicate(
    decks: Decks,
    samples: range,
    a: Chooser,
    b: Chooser,
    deal_watchers: Sequence[Callable[[PlayedDeals], None]] = (),
    move_watcher: MoveWatcher | None = None,
) -> Outcomes:
    """Play both halves of some samples. Each call to a player holds all games that still run.

    Args:
        decks: The series of episodes.
        samples: The consecutive numbers of those to play.
        a: The first player's `choose_batch`.
        b: The second player's.
        deal_watchers: Each is called after every deal.
        move_watcher: Is called after every choice, before the moves are made.

    Returns:
        `[samples]`, of the dtype `OUTCOME`. The seconds are left at 0.

    Raises:
        InputError: If a player chooses a move that does not exist.
    """
    outcomes = np.zeros(len(samples), OUTCOME)
    for half in range(2):
        start, rows = decks.deal(samples), np.arange(len(samples))
        while len(start):
            games, leader = start.copy(), int(start.leader[0])
            choices = np.empty((decks.rules.deal_length, len(games)), np.int64)
            for ply in range(len(choices)):
                player, views = (leader + ply + half) % 2, games.views()
                chosen = (a, b)[player](views)
                if move_watcher is not None:
                    move_watcher(rows, player, views, chosen)
                games.play_in_place(chosen)
                choices[ply] = chosen
            for watcher in deal_watchers:
                watcher(PlayedDeals(rows, bool(half), start, choices, games))
            outcomes["points"][rows, half] = games.points[:, :: -1 if half else 1]
            outcomes["deals"][rows, half] += 1
            start, rows = games[~games.done].next_deal(), rows[~games.done]
    return outcomes


def leads(outcomes: Outcomes) -> NDArray[np.int16]:
    """`[samples, 2]`: the points of `a` less those of `b`, in each half."""
    totals = outcomes["points"].sum(axis=3, dtype=np.int16)
    return np.asarray(totals[:, :, 0] - totals[:, :, 1])


def episodes_won(outcomes: Outcomes) -> NDArray[np.floating]:
    """`[samples]`: how many of the two episodes `a` won. A tie counts as half a win."""
    return np.asarray(1 + np.sign(leads(outcomes)).sum(axis=1, dtype=np.float32) / 2)


def advantage(outcomes: Outcomes, match: bool) -> NDArray[np.floating]:
    """`[samples]`: a score whose mean is above zero if `a` is the stronger player.

    In single deals it is the mean margin. In matches it is the share of wins, less a half.
    """
    return episodes_won(outcomes) / 2 - 0.5 if match else np.asarray(leads(outcomes).mean(axis=1))
