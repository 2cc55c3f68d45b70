"""What users stored with a release opens whole."""

import json
import pickle
import pkgutil
import shutil
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

import agents
from agents.runtime.migrations import OLD_CLASSES
from scopa_env import migrations, read_records
from tests.helpers import SAMPLES
from tests.releases import probes
from tests.releases.freeze import checksums
from tests.releases.frozen import RELEASES, cases, stored

pytestmark = pytest.mark.filterwarnings("ignore:This agent was trained")


def test_no_sample_was_edited():
    assert checksums() == json.loads((SAMPLES / "checksums.json").read_text())


@pytest.mark.parametrize(("release", "name", "expected"), cases("pickles.json"))
def test_a_pickled_object_goes_on_as_it_would_have(release, name, expected):
    thing = pickle.loads((release / "pickles" / f"{name}.pickle").read_bytes())
    again = pickle.loads(pickle.dumps(thing))
    assert probes.behaviour(thing) == probes.behaviour(again) == expected


@pytest.mark.parametrize(("module", "classes"), (migrations._OLD_CLASSES | OLD_CLASSES).items())
def test_every_old_class_has_a_successor(module, classes):
    for name in classes:
        assert isinstance(pkgutil.resolve_name(f"{module}:{name}"), type)


@pytest.mark.parametrize(("release", "maker", "expected"), cases("specs.json"))
def test_a_saved_gymnasium_spec_makes_the_same_environment(release, maker, expected):
    env = getattr(gymnasium, maker)(EnvSpec.from_json(expected["spec"]))
    env.reset(seed=3)
    assert probes.behaviour(env) == expected["behaviour"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_tournament_gives_its_results_again_and_goes_on(release):
    for folder in ("run", "tournament"):
        shutil.copytree(release / folder, folder)
    before, table = stored(release, "tournament/results.json"), Path("tournament/results.csv")
    again = agents.evaluate(resume="tournament", progress=False)
    for key in ("settings", "players", "complete", "anchor"):
        assert again[key] == before[key]
    assert rounded(again["pairings"], again["ratings"]) == rounded(
        before["pairings"], before["ratings"]
    )
    assert table.read_text().split()[0] == (release / table).read_text().split()[0]

    longer = agents.evaluate(resume="tournament", matches=3, progress=False)
    expected = stored(release, "longer_tournament.json")
    assert rounded(longer["pairings"]) == rounded(expected["pairings"])
    assert len(list(read_records("tournament/records/0-2.jsonl"))) == 6


def rounded(*values):
    return json.loads(json.dumps(values), parse_float=lambda text: round(float(text), 5))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_run_exports_the_same_agent_again_and_goes_on(release):
    shutil.copytree(release / "run", "run")
    settings = {"resume": "run", "evaluation_deals": 2, "threads": 1, "progress": False}

    def weights(path):
        return agents.load(path, "scopone").network_hashes()[0]

    assert weights(agents.train(**settings).agent) == weights(release / "run")
    longer = agents.train(**settings, deals=48)
    assert longer.deals == 48
    assert weights(longer.agent) != weights(release / "run")
    assert (
        agents.train(init=release / "run", game="scopone", deals=2, evaluation_deals=2).deals == 2
    )
