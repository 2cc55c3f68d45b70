"""A network gets the inputs that it names, and none of them shows a hidden card."""

import numpy as np
import pytest
import torch

import agents
from agents.networks.agent import read_agent
from agents.networks.inputs import BY_MOVE, CRITIC_INPUTS, POLICY_INPUTS, Inputs
from agents.training.config import ALGORITHMS
from scopa_env import InputError, Positions, Rules
from tests.agents.training.runs import OWN, iteration_of, learner, train
from tests.helpers import HOUSE, STANDARD, play_beside_the_reference, random_positions

ON_CARDS = "tests.agents.networks.OnCards"
RAW = ("observation", "cards", "history", "move_card", "move_taken")


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:1], ids=str)
@pytest.mark.parametrize("features", [1, 2])
def test_no_input_of_a_policy_depends_on_the_hidden_cards(rules, features):
    games = Positions.of(random_positions(rules, 0))
    true, resampled = (Inputs(batch, features) for batch in (games, games.views().sample(1, 0)))
    for name in POLICY_INPUTS:
        assert len(true[name]) == len(games.move_list if name in BY_MOVE else games), name
        assert np.array_equal(true[name], resampled[name]), name
        assert np.array_equal(true[name], Inputs(games.views(), features)[name]), name
    assert not np.array_equal(true["hidden"], resampled["hidden"])
    assert POLICY_INPUTS.keys().isdisjoint(CRITIC_INPUTS)


def test_a_network_on_other_inputs_trains_resumes_and_guides_a_search(monkeypatch):
    for name in ("context", "features"):
        monkeypatch.setitem(POLICY_INPUTS, name, lambda _: pytest.fail("It was not asked for."))
    network = {"custom": ON_CARDS}
    first = read_agent(train(deals=8, network=network, out="run").agent).digest()
    run = agents.train(resume="run", deals=16, network=network, progress=False)
    assert read_agent(run.agent).digest() != first
    for search in ("", "hard:"):
        play_beside_the_reference(agents.load(f"{search}net:{ON_CARDS}:{run.agent}"), Rules())


def test_a_network_that_asks_for_the_hidden_cards_is_refused():
    with pytest.raises(InputError, match=r"the input 'hidden', which no network can be shown"):
        train(deals=8, network={"custom": "tests.agents.networks.Peeking"})


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, OWN])
def test_every_algorithm_trains_a_network_on_the_raw_inputs(algorithm):
    run = learner(algorithm=algorithm, network={"custom": ON_CARDS}, game="scopa_small")
    before = run.agent().weights
    run.iterate()
    after = run.agent().weights
    for layer in ("card", "play", "seen"):
        assert not np.array_equal(before[f"policy.{layer}.weight"], after[f"policy.{layer}.weight"])


def test_an_algorithm_reads_every_input_in_play_and_in_its_steps_alike():
    run, in_play = learner(), []

    def act(batch):
        in_play.append({name: batch.input(name) for name in RAW})
        return {"choice": torch.zeros(len(batch), dtype=torch.long)}

    iteration = iteration_of(run)
    later = iteration.decisions(iteration.play(act))
    for name in RAW:
        assert torch.equal(torch.cat([step[name] for step in in_play]), later.input(name)), name
