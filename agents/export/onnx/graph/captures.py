"""What cards take from a table: `engine/rules/captures.py` for a graph."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from agents.export.onnx.graph.cards import (
    ASSI,
    EACH_RANK,
    SEVENS,
    Moves,
    copies,
    count,
    in_every_suit,
    of_rank,
    ranks_in,
    some,
    total,
)
from agents.export.onnx.graph.values import Value, constant, join
from scopa_env import Rules
from scopa_env.arrays import Bools, Ints
from scopa_env.engine.rules.bits import CARDS, RANKS, SUITS
from scopa_env.engine.rules.captures import FIFTEEN
from scopa_env.engine.rules.sizes import deal_length


def needed_sums(rules: Rules) -> Ints:
    """The sum that each rank takes."""
    return FIFTEEN - EACH_RANK if rules.quindici else EACH_RANK


def _splits(need: int, highest: int) -> Iterator[tuple[int, ...]]:
    """The copies of each rank up to the highest, in every set that adds up to `need`."""
    if highest:
        for number in range(min(SUITS, need // highest) + 1):
            yield from ((*rest, number) for rest in _splits(need - number * highest, highest - 1))
    elif not need:
        yield ()


@cache
def _recipes(needs: tuple[int, ...]) -> tuple[Bools, Bools]:
    """Every way to make one of the sums, suits aside.

    [the nth copy of a rank, recipe]: the recipe calls for it. [recipe, sum]: it makes that sum.
    """
    splits = np.array([split for need in needs for split in _splits(need, RANKS)])
    calls_for = np.vstack([nth < splits.T for nth in range(SUITS)])
    return calls_for, (splits @ EACH_RANK)[:, None] == needs


def all_takers(rules: Rules, table: Value) -> Value:
    """The cards that take a whole table whatever its total."""
    if rules.asso_piglia_tutto:
        return ASSI & some(table) & ~some(table & ASSI)
    return constant(np.zeros((1, CARDS), np.int64))


def takers(rules: Rules, table: Value) -> Value:
    """The cards that would take something from a table."""
    calls_for, makes = _recipes(tuple(needed_sums(rules).tolist()))
    lacking = join(*(copies(table) <= nth for nth in range(SUITS))) @ calls_for
    return in_every_suit(lacking.equals(0) @ makes > 0) | all_takers(rules, table)


def sweep_rank(rules: Rules, table: Value) -> Value:
    """The rank that takes all of a table as a sum, or 0."""
    return total(table).equals(needed_sums(rules)) @ EACH_RANK[:, None]


def sweepers(rules: Rules, table: Value) -> Value:
    """The cards that could clear a table."""
    return of_rank(sweep_rank(rules, table)) | all_takers(rules, table)


def scorers(rules: Rules, table: Value, plays: Value) -> Value:
    """The cards that would score a scopa on a table, after so many plays."""
    cards = sweepers(rules, table)
    if not rules.last_card_scopa:
        cards &= ~plays.equals(deal_length(rules) - 1)
    return cards if rules.asso_scopa else cards & ~all_takers(rules, table)


def is_scopa(rules: Rules, table: Value, moves: Moves, plays: Value) -> Value:
    clears = count(moves.taken).equals(count(table))
    return clears & some(moves.card & scorers(rules, table, plays))


def is_sum(rules: Rules, table: Value, moves: Moves) -> Value:
    """Whether a move takes several cards for what they add up to."""
    return (count(moves.taken) > 1) & ~some(moves.card & all_takers(rules, table))


def seven_takers(rules: Rules, table: Value) -> Value:
    """Roughly, the cards that would win a seven: sevens that take, and sums with one."""
    with_a_seven = ranks_in(takers(rules, table & (1 - SEVENS))) @ np.eye(RANKS, k=7)
    sums = in_every_suit(with_a_seven & ~ranks_in(table)) & some(table & SEVENS)
    return takers(rules, table) & (sums | SEVENS)
