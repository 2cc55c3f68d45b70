"""The slowest move of named players on one core, over tables crowded with the lowest cards.

python -m benchmarks.crowded hard master
"""

import itertools
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import agents
from scopa_env import GAMES, Position, Rules, View, parse_cards

# With four seats, Scopa is searched without opponent models.
SIZES = [*map(Rules, GAMES), Rules("scopa", seats=4)]


def crowded_views(rules: Rules) -> Iterator[View]:
    generator, cards = np.random.default_rng(0), parse_cards(range(40))
    lowest_first = sorted(cards, key=lambda card: card.rank)
    # Cards in a hand, and in the pack.
    stages = [(size, 0) for size in range(3, min(rules.hand_size, 6) + 1)]
    if rules.deal_length > rules.round_length:
        stages += [(3, rules.round_length), (3, 2 * rules.round_length)]
    for (size, pack), crowd in itertools.product(stages, range(8, 29, 2)):
        rest = iter(generator.permutation(lowest_first[crowd:]).tolist())
        if crowd + size * rules.seats + pack <= len(cards) - 2:
            hands = [[*itertools.islice(rest, size)] for _ in range(rules.seats)]
            yield Position.from_cards(
                hands=hands,
                table=lowest_first[:crowd],
                pack=[*itertools.islice(rest, pack)],
                piles=[[*rest], []],
                last_taker=0,
                rules=rules,
            ).view(0)


def slowest(name: str, rules: Rules) -> tuple[float, int]:
    """Its seconds, and the most legal moves that were met."""
    player, seconds, moves = agents.load(name, rules.game, rules=rules), 0.0, 0
    for view in crowded_views(rules):
        player.choose(view)  # This may compile.
        started = time.perf_counter()
        player.choose(view)
        seconds = max(seconds, time.perf_counter() - started)
        moves = max(moves, len(view.legal_moves))
    return seconds, moves


def main() -> None:
    warnings.filterwarnings("ignore", "This agent was trained")
    names = sys.argv[1:] or ["hard", "master"]
    with threadpool_limits(1):
        for name, sizes, quindici in itertools.product(names, SIZES, (False, True)):
            rules = replace(sizes, quindici=quindici)
            seconds, moves = slowest(name, rules)
            print(f"{name:8}{rules!s:34}{seconds:6.2f} s, among up to {moves:,} moves", flush=True)


if __name__ == "__main__":
    main()
