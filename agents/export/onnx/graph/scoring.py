"""What a pile scores, and what it promises: the engine's `scoring` and `outlook` for a graph."""

import numpy as np

from agents.export.onnx.graph.cards import COINS, EACH_RANK, coins_in, count, most_in_each_suit
from agents.export.onnx.graph.values import Value, join, look_up
from scopa_env import Rules
from scopa_env.engine.encoding.worth import _BEST, _MAJORITY
from scopa_env.engine.rules.bits import CARDS, RANKS, SUITS
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES

# The values that a suit's best card can have, from 0 for none. A grade is a place among them.
_VALUES = np.unique([0, *PRIMIERA_VALUES])
_SHORTEST_NAPOLA = 3


def best_in_suits(cards: Value) -> Value:
    """The primiera value of each suit's best card, or 0."""
    return most_in_each_suit(cards, PRIMIERA_VALUES)


def grades(cards: Value) -> Value:
    return most_in_each_suit(cards, np.searchsorted(_VALUES, PRIMIERA_VALUES))


def primiera_sum(cards: Value) -> Value:
    return best_in_suits(cards).sum()


def primiera(rules: Rules, pile: Value) -> Value:
    """A pile's primiera, or 0 if it has none."""
    if rules.partial_primiera:
        return primiera_sum(pile)
    return primiera_sum(pile) * count(best_in_suits(pile) > 0).equals(SUITS)


def napola(rules: Rules, pile: Value) -> Value:
    run = count(coins_in(pile).running_sum().equals(EACH_RANK))
    return run * (run >= _SHORTEST_NAPOLA) * rules.napola


def outlook(own: Value, other: Value, rest: Value) -> Value:
    """A pile's expected lead in the points for cards, coins and, roughly, the primiera."""
    majorities = (
        look_up(_MAJORITY, count(rest & kind), CARDS + count(own & kind) - count(other & kind))
        for kind in (np.ones_like(COINS), COINS)
    )
    to_come = (rest.reshape(-1, SUITS, RANKS) * 2 ** np.arange(RANKS)).sum(keep=False)
    means, variances = (
        [look_up(table, to_come, grades(pile)).sum() for pile in (own, other)]
        for table in (_BEST[:, _VALUES, 0], _BEST[:, _VALUES, 1])
    )
    lead, variance = means[0] - means[1], variances[0] + variances[1]
    return join(*majorities, lead / Value("Sqrt", lead * lead + 2 * variance + 1))
