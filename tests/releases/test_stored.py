"""What users stored with a release opens whole."""

import json
import pickle
import shutil
from importlib import import_module
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

import agents
import scopa_env
from scopa_env import read_records
from tests.helpers import SAMPLES, python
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


@pytest.mark.parametrize(("release", "maker", "expected"), cases("specs.json"))
def test_a_saved_gymnasium_spec_makes_the_same_environment(release, maker, expected):
    env = getattr(gymnasium, maker)(EnvSpec.from_json(expected["spec"]))
    env.reset(seed=3)
    assert probes.behaviour(env) == expected["behaviour"]


# No manual showed these, and no stored file names them.
GONE = {"agents.cli.swept.Failures"}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_every_module_and_class_is_found_under_its_old_path(release):
    for name, classes in stored(release, "modules.json").items():
        # These two need an RL library, and the third starts the table.
        if not name.endswith((".sb3", ".torchrl", ".__main__")):
            module = import_module(name)
            kept = (kind for kind in classes if f"{name}.{kind}" not in GONE)
            assert all(isinstance(getattr(module, kind), type) for kind in kept)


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
        return agents.load(path, "scopone").weights_hash

    assert weights(agents.train(**settings).agent) == weights(release / "run")
    longer = agents.train(**settings, deals=48)
    assert longer.deals == 48
    assert weights(longer.agent) != weights(release / "run")
    assert (
        agents.train(init=release / "run", game="scopone", deals=2, evaluation_deals=2).deals == 2
    )


def test_an_old_module_is_an_attribute_of_its_package_and_a_made_up_one_is_not():
    script = "import scopa_env as s; print(s.rules.Rules is s.Rules, s.players.Player is s.Player)"
    assert python("-c", script).stdout == "True True\n"
    assert not hasattr(scopa_env, "nothing")
    with pytest.raises(ModuleNotFoundError):
        import_module("scopa_env.nothing")
