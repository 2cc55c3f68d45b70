from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from agents.neural.sparse_player import SparsePlayer

import agents
from agents.networks.agent import read_agent, write_agent
from agents.networks.sparse import STEP
from agents.networks.sparse_inputs import pick_moves
from agents.old_pickles import Part
from agents.players.levels import WEIGHTS, hard_on
from scopa_env import InputError, Rules, Views
from scopa_env.game.move_list import list_moves
from tests.agents.training.runs import learner, train
from tests.helpers import SAMPLES, random_positions, some_views

SPARSE = {"algorithm": "rollouts", "network": {"sparse": 64}}
SHIPPED = WEIGHTS / "scopa/sparse.safetensors"


def test_the_gradient_by_hand_is_autograds():
    torch.manual_seed(0)
    part, generator = Part(8000, 128), np.random.default_rng(0)
    part.rows[:] = torch.randint(-300, 300, part.rows.shape)
    picks = generator.integers(50, size=(20, 9)).astype(np.uint16)
    part.backward(picks, lambda outputs: 2 * outputs)
    rows = (part.rows * STEP).requires_grad_()
    first = rows[picks.astype(int)].sum(1).relu()
    outputs = (first @ part.hidden + part.hidden_bias).relu() @ part.out + part.out_bias
    assert part.layers(picks) == pytest.approx(outputs.detach().numpy(), abs=1e-5)
    expected = torch.autograd.grad(outputs.square().sum(), [rows, *part.parameters()])
    for found, slopes in zip([part._gradient, *part._slopes], expected, strict=True):
        assert np.allclose(found, slopes.numpy(), atol=1e-4)


@pytest.mark.parametrize(
    ("game", "more"), [("scopa", {}), ("scopone", {"teacher": "sample:medium"})]
)
def test_a_short_run_learns_to_beat_random(game, more):
    settings = {"games": 64, "minibatch": 128, "studied": 1} | more
    run = train(**SPARSE, game=game, deals=768, rollouts=settings, evaluation_deals=200)
    assert run.strength["random"]["margin"] > 1.5
    player, view = agents.load(run.agent, game), some_views(Rules(game))[1]
    assert tuple(player.values(view)) == view.legal_moves


def test_a_restored_learner_goes_on_exactly():
    one, other = (learner(**SPARSE, deals=64) for _ in range(2))
    one.iterate()
    other.compile()
    other.restore({name: array.copy() for name, array in one.state().items()})
    other.progress = replace(one.progress)
    before = one.agent().digest()
    one.iterate()
    other.iterate()
    assert one.agent().digest() == other.agent().digest() != before


def test_a_run_can_start_from_a_sparse_agent():
    run = train(algorithm="rollouts", init=SHIPPED, deals=2, rollouts={"lr": 1e-9})
    views = Views.of(some_views(Rules(), step=1))
    assert (
        agents.load(run.agent).choose_batch(views) == agents.load(SHIPPED).choose_batch(views)
    ).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "rollouts"}, "Add network=sparse"),
        ({"network": "sparse"}, "Only algorithm=rollouts"),
        ({"init": SHIPPED}, "Only algorithm=rollouts"),
        ({"algorithm": "rollouts", "init": SAMPLES / "run_v1"}, "rollouts.teacher=sample:"),
        (SPARSE | {"network": {"sparse": 64, "trunk": 8}}, "no setting but its width"),
        (SPARSE | {"network": {"sparse": 100}}, "multiple of 64"),
        (SPARSE | {"features": 2}, "Drop features"),
        (SPARSE | {"opponent": "greedy"}, "Drop opponent"),
        (SPARSE | {"episode": "match"}, "single deals"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        train(**settings, deals=2)


@pytest.mark.parametrize("name", ["policy.rows", "critic.stored", "policy.hidden"])
def test_a_sparse_agent_whose_weights_do_not_fit_is_refused(name):
    agent = read_agent(SHIPPED)
    write_agent(
        Path("cut"), replace(agent, weights=agent.weights | {name: agent.weights[name][1:]})
    )
    with pytest.raises(InputError, match="do not fit"):
        read_agent(Path("cut"))


def test_exported_levels_are_checked_with_the_hard_that_their_file_gives():
    views = some_views(Rules(), step=1)
    exported, named = hard_on(read_agent(SHIPPED)), agents.load(f"hard:{SHIPPED}")
    assert list(map(exported.choose, views)) == list(map(named.choose, views))


def test_sums_do_not_wrap_except_in_the_levels_that_are_defined_so():
    agent = read_agent(SAMPLES / "sparse_v1")
    weights = agent.weights | {"policy.rows": np.full_like(agent.weights["policy.rows"], 30_000)}
    layers = SparsePlayer(replace(agent, weights=weights)).network.policy
    games = next(random_positions(Rules(), 0))._games
    picks = pick_moves(games, *list_moves(games))
    exact = layers.rows[picks].sum(axis=1, dtype=np.int64)
    assert exact.min() > 2**16
    assert np.array_equal(layers.activations(picks)[0], exact * STEP)

    pinned = agents.load("hard@2").models.quick
    wrapping = type(pinned.network.policy).of(weights, "policy")
    assert np.array_equal(wrapping.activations(picks)[0], exact.astype(np.int16).clip(0) * STEP)
