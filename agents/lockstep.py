"""Seeded games that play a deal together, so that each call to a player holds them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scopa_env import InputError, Rules, Views
from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.engine.rules.randomness import DECK_DOMAINS
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import deal_length, side_of
from scopa_env.game.rules import new_games
from scopa_env.game.snapshot import known_to
from scopa_env.seeds import to_key

# A player's `choose_batch`, or something that watches over it.
Chooser = Callable[[Views], Ints]


@dataclass(frozen=True)
class Decks:
    """Sample `i` is episode 0 of stream `i`."""

    rules: Rules
    seed: int
    match: bool = False
    domain: str = "evaluation"

    def start(self, samples: range) -> Games:
        games = new_games(self.rules, len(samples), match=self.match)
        games["domain"] = DECK_DOMAINS.index(self.domain)
        games["seed"] = to_key(self.seed)
        games["stream"] = np.arange(samples.start, samples.stop)
        kernels.start_next_episodes(games)
        return games


def play_deal(games: Games, rules: Rules, sides: Sequence[Chooser]) -> None:
    moves = np.empty(len(games), np.int64)
    leader = int(games["leader"][0])
    for ply in range(deal_length(rules)):
        choices = sides[side_of(leader + ply)](Views(known_to(games), rules))
        if kernels.find_moves(games, choices, moves) >= 0:
            raise InputError("A player chose a move that does not exist.")
        kernels.play_moves(games, moves)
