"""Minari itself loads the data set and recovers the environment."""

import sys
from pathlib import Path

import minari
import numpy as np
import pytest
from minari.namespace import list_local_namespaces

import agents
from scopa_env import CATEGORIES, InputError, Rules
from tests.agents.bots import First
from tests.agents.export.data import deck_of, export, trajectories
from tests.helpers import SAMPLES


@pytest.fixture(autouse=True)
def _in_a_scratch_collection(monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "collection"))


def loaded(sources, name="scopa/test-v0", **settings):
    agents.export_dataset(sources, minari=name, progress=False, **settings)
    return minari.load_dataset(name)


def test_the_recovered_environment_plays_each_episode_again():
    rules = Rules("scopone", quindici=True)
    settings = {"game": "scopone", "rules": rules, "reward": "win", "history": True, "deals": 2}
    dataset = loaded("greedy+expert", **settings)
    arrays, about = export("greedy+expert", **settings)
    assert (dataset.total_episodes, dataset.total_steps) == (8, about["rows"])
    assert dataset.storage.metadata["scopa_env"] == about
    for episode, rows in zip(dataset, trajectories(arrays), strict=True):
        env = dataset.recover_environment(eval_env=True, seat=int(episode.infos["seat"][0]))
        assert env.observation_space == dataset.observation_space
        assert env.action_space == dataset.action_space
        first, _ = env.reset(options={"deck": deck_of(rules, 0, int(episode.id) // 4)})
        seen, *outcomes, _ = zip(*map(env.step, episode.actions), strict=True)
        for name in first:
            expected = np.stack([observed[name] for observed in (first, *seen)])
            np.testing.assert_array_equal(episode.observations[name], expected, strict=True)
        stored = episode.rewards, episode.terminations, episode.truncations
        assert [tuple(array) for array in stored] == outcomes
        assert episode.infos.keys() == {"seat", "player", "probabilities", "hidden"}
        for name, array in episode.infos.items():
            np.testing.assert_array_equal(array[:-1], rows[name], strict=True)


def test_weights_reach_the_environment_and_the_reference_scores():
    weights = dict.fromkeys(CATEGORIES[:5], 0.5)
    plain, shaped = loaded("greedy", deals=1), loaded("greedy", "half-v0", deals=1, reward=weights)
    assert shaped.recover_environment().spec.kwargs["reward"] == weights
    for key in ("ref_min_score", "ref_max_score"):
        assert shaped.storage.metadata[key] == plain.storage.metadata[key] / 2 != 0


def test_minaris_own_tools_take_it():
    first, second = loaded("greedy", deals=3), loaded("greedy", "plain-v3", deals=1, seed=1)
    assert [*minari.list_local_datasets()] == ["plain-v3", "scopa/test-v0"]
    assert list_local_namespaces() == ["scopa"]
    [about] = first.storage.get_episode_metadata([5])
    assert about == {"id": 5, "total_steps": len(first[5])}
    assert sum(episode.rewards.sum() for episode in first) == 0
    assert minari.combine_datasets([second, second], "both-v0").total_episodes == 4


def test_two_players_data_sets_combine_and_have_reference_scores():
    greedy, expert = loaded("greedy", deals=1), loaded("expert", "scopa/expert-v0", deals=2)
    assert minari.combine_datasets([greedy, expert], "both-v0").total_episodes == 6
    [random, best] = (
        agents.evaluate([name, "greedy"], deals=4000, progress=False)["pairings"][0]["margin"]
        for name in ("random", "expert")
    )
    scores = minari.get_normalized_score(greedy, np.array([random, best]))
    assert scores == pytest.approx([0, 1], abs=0.08)


@pytest.mark.parametrize(
    ("sources", "settings", "opponent"),
    [
        (["random", "easy"], {"deals": 1}, "easy@1"),
        ("py:tests.agents.bots.First", {"deals": 1}, None),
        (First(), {"deals": 1}, None),
        (SAMPLES / "records_v1.jsonl", {"episode": "match"}, None),
    ],
)
def test_only_an_opponent_that_any_machine_has_is_stored(sources, settings, opponent):
    dataset = loaded(sources, **settings)
    env = dataset.recover_environment(eval_env=True)
    assert env.spec.kwargs.get("opponent") == opponent
    env.reset()
    assert env.view().episode == settings.get("episode", "deal")


@pytest.mark.parametrize("name", ["greedy", "../greedy-v0"])
def test_a_malformed_id_is_refused(name):
    with pytest.raises(InputError, match="no Minari id"):
        loaded("greedy", name)


def test_a_limit_of_file_size_is_one_message():
    resource = pytest.importorskip("resource", reason="Windows has no such limit")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 10**6, usual[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write .* \(File too large\)"):
            loaded("greedy", "big-v0", deals=30)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not any(Path("collection").iterdir())


@pytest.mark.slow
def test_a_data_set_of_many_blocks_holds_every_row():
    dataset, (arrays, _) = loaded("random", deals=120), export("random", deals=120)
    seen = [episode.observations["observation"][:-1] for episode in dataset]
    assert np.array_equal(np.concatenate(seen), arrays["observation"])


def test_without_minari_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    monkeypatch.delitem(sys.modules, "agents.export.datasets.minari_store", raising=False)
    with pytest.raises(InputError, match=r"pip install '\.\[minari\]'"):
        loaded("greedy")
