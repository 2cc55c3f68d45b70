"""A network gets the inputs that it names, and none of them shows a hidden card."""

import numpy as np
import pytest

import agents
from agents.networks.agent import read_agent
from agents.networks.inputs import BY_MOVE, CRITIC_INPUTS, POLICY_INPUTS, Inputs
from scopa_env import InputError, Positions, Rules
from tests.agents.training.runs import train
from tests.helpers import HOUSE, STANDARD, play_beside_the_reference, random_positions

ON_CARDS = "tests.agents.networks.OnCards"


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
