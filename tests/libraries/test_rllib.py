import pytest
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

from examples.train_rllib import configure
from scopa_env import VectorEnv
from tests.scopa_env.envs.test_gymnasium import margin


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_a_runner_samples_whole_deals_whose_returns_are_their_margins(mode):
    config = configure("scopone", 0)
    config.env_runners(num_envs_per_env_runner=4, gym_env_vectorize_mode=mode).validate()
    runner = SingleAgentEnvRunner(config=config)
    assert isinstance(runner.env.unwrapped, VectorEnv) == (mode == "vector_entry_point")
    episodes = runner.sample(num_episodes=12)
    assert len(episodes) == 12
    for episode in episodes:
        assert episode.get_observations(0) in runner.env.single_observation_space
        assert len(episode) >= 10
        assert episode.get_return() == margin(episode.get_infos(-1))
