import numpy as np
import pytest
import torch

from agents.search.solver import Budget, OverBudget, solve
from agents.search.utility import FOR_POINTS, POINTS
from scopa_env import Positions, Rules
from scopa_env.players import GreedyPlayer
from tests.agents.search.helpers import solved
from tests.helpers import HOUSE, SMALL, STANDARD, minimax, random_positions


def endings(rules, plays, number):
    return [[*random_positions(rules, seed)][-plays:][0] for seed in range(number)]


def by_the_whole_tree(games, side, payoffs, greedy_replies):
    """Minimax without pruning, one level of the tree at a time."""
    if games.done[0]:
        return payoffs[games.score[:, side], games.score[:, 1 - side]]
    ours = games.to_move[0] % 2 == side
    if greedy_replies and not ours:
        after = games.play(GreedyPlayer().choose_batch(games.views()))
        return by_the_whole_tree(after, side, payoffs, greedy_replies)
    values = by_the_whole_tree(games.children(), side, payoffs, greedy_replies)
    return (np.maximum if ours else np.minimum).reduceat(values, games.move_list.offsets[:-1])


@pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL[:4], ids=str)
@pytest.mark.parametrize("greedy_replies", [False, True])
def test_the_solver_agrees_with_plain_minimax(rules, greedy_replies):
    # In Scopa, eleven plays from the end reach back over the last dealing of hands.
    worlds = endings(rules, 11, 12)
    # As in a match, the payoffs follow from both sides' points and not from their difference.
    uneven = np.random.default_rng(0).random((POINTS, POINTS)) + FOR_POINTS.payoffs
    for side, payoffs in enumerate((FOR_POINTS.payoffs, uneven)):
        expected = by_the_whole_tree(Positions.of(worlds), side, payoffs, greedy_replies)
        assert solved(worlds, side, payoffs, greedy_replies) == expected.tolist()


def test_worlds_that_differ_only_in_the_pack_are_told_apart():
    view = endings(Rules(), 8, 1)[0].view(0)
    world = view.sample(0)
    worlds = Positions.of(world).repeat(30)
    worlds = worlds.with_hands(worlds.hands, seed=0)
    expected = by_the_whole_tree(worlds, 0, FOR_POINTS.payoffs, False).tolist()
    assert len(set(expected)) > 1
    assert solved(worlds, 0) == expected


def test_the_solver_gives_up_when_its_steps_run_out():
    with pytest.raises(OverBudget):
        solve(Positions.of(endings(Rules("scopone"), 12, 4)), 0, FOR_POINTS.payoffs, Budget(100))


def test_the_solver_ends_a_drawn_deal_where_subnormal_numbers_are_zero():
    worlds = endings(Rules("scopone"), 4, 60)
    torch.set_flush_denormal(True)
    try:
        found = solved(worlds, 0)
    finally:
        torch.set_flush_denormal(False)
    assert 0 in found
    assert found == [minimax(world, 0) for world in worlds]
