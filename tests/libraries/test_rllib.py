import pytest
import torch
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

from examples.self_play import train_rllib as self_play
from examples.train_rllib import configure
from scopa_env import VectorEnv
from scopa_env.adapters.rllib import make_multi_agent_env
from tests.scopa_env.envs.test_gymnasium import margin


@pytest.mark.parametrize("observation", ["default", "cards"])
@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_a_runner_samples_whole_deals_whose_returns_are_their_margins(mode, observation):
    config = configure("scopone", 0).environment(env_config={"observation": observation})
    config.env_runners(num_envs_per_env_runner=4, gym_env_vectorize_mode=mode).validate()
    runner = SingleAgentEnvRunner(config=config)
    assert isinstance(runner.env.unwrapped, VectorEnv) == (mode == "vector_entry_point")
    episodes = runner.sample(num_episodes=12)
    assert len(episodes) == 12
    for episode in episodes:
        assert episode.get_observations(0) in runner.env.single_observation_space
        assert len(episode) >= 10
        assert episode.get_return() == margin(episode.get_infos(-1))
        assert episode.get_observations(-1)["action_mask"].sum() == 1


@pytest.mark.parametrize("observation", ["default", "cards"])
def test_each_seats_return_is_its_sides_margin(observation):
    config = self_play.configure("scopone", 0).environment(env_config={"observation": observation})
    config.env_runners(num_envs_per_env_runner=4).validate()
    torch.manual_seed(0)
    episodes = MultiAgentEnvRunner(config=config).sample(num_episodes=40)
    seats = [own for episode in episodes for own in episode.agent_episodes.values()]
    assert len(seats) == 160
    for own in seats:
        assert len(own) >= 10
        assert own.get_return() == margin(own.get_infos(-1))
        assert own.get_observations(-1)["action_mask"].sum() == 1


def test_the_environment_of_all_seats_renders():
    env = make_multi_agent_env({"game": "scopa", "render_mode": "ansi"})
    assert "table" in env.render()
