import numpy as np
import pytest
import torch

from agents.search import endgame
from agents.search.solver import Effort, Exhausted, solve
from agents.search.utility import FOR_POINTS, POINTS
from scopa_env import Rules
from tests.helpers import HOUSE, SMALL, STANDARD, random_positions


def endings(rules, plays, number=40):
    return np.array([[*random_positions(rules, seed)][-plays]._games[0] for seed in range(number)])


@pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL[:3], ids=str)
@pytest.mark.parametrize("casual", [False, True])
def test_the_solver_agrees_with_plain_alpha_beta(rules, casual):
    worlds = endings(rules, min(rules.seats * rules.hand_size, 12), 12)
    # As in a match, the payoffs follow from both sides' points and not from their difference.
    uneven = np.random.default_rng(0).random((POINTS, POINTS)) + FOR_POINTS.payoffs
    for side, payoffs in enumerate((FOR_POINTS.payoffs, uneven)):
        found = solve(worlds, side, payoffs, Effort(10**8), casual)
        assert found.tolist() == endgame.solve(worlds, side, payoffs, casual).tolist()


def test_the_solver_gives_up_when_its_steps_run_out():
    with pytest.raises(Exhausted):
        solve(endings(Rules("scopone"), 12, 4), 0, FOR_POINTS.payoffs, Effort(100))


def test_the_solver_ends_a_drawn_deal_where_subnormal_numbers_are_zero():
    worlds = endings(Rules("scopone"), 4, 60)
    torch.set_flush_denormal(True)
    try:
        found = solve(worlds, 0, FOR_POINTS.payoffs, Effort(10**8)).tolist()
    finally:
        torch.set_flush_denormal(False)
    assert 0 in found
    assert found == endgame.solve(worlds, 0, FOR_POINTS.payoffs, False).tolist()
