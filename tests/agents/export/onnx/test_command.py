"""scopa-export --onnx"""

import errno
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import agents
from agents.cli import export
from agents.export.onnx import export as onnx_export
from scopa_env import HOUSE_RULES, InputError, Rules
from tests.helpers import SAMPLES


@pytest.fixture(autouse=True)
def _with_a_run():
    """Of scopone with re_bello."""
    shutil.copytree(SAMPLES / "release_0.1.0/run", "run")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_run_is_exported_for_its_own_game_and_rules(run):
    said = run(export, "run", "--onnx", "più bot.onnx", "--quiet")
    size = Path("più bot.onnx").stat().st_size / 1e6
    assert said == f"Wrote run for scopone (re_bello=True) to più bot.onnx ({size:.2f} MB)\n"


def test_given_rules_change_those_of_the_training():
    trained = Rules("scopone", re_bello=True)
    assert onnx_export.rules_for(trained, {"napola": True}) == Rules("scopone", 11, 4, True, True)
    assert onnx_export.rules_for(trained, {"re_bello": False}) == Rules("scopone")
    assert onnx_export.rules_for(trained, Rules("scopone")) == Rules("scopone")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy", "greedy has no network to export. Name easy"),
        ("ismcts:8", "has no network"),
        ("nash --game scopa_tiny", "has no network .* No network ships for scopa_tiny"),
        ("cmd:missing", "has no network"),
        ("hard:expert", "searches.* expert has no network"),
        ("master --game scopa_tiny", "searches.* No network ships"),
        ("easy --game scopa_small", "easy plays only scopa, .* Train one"),
        ("easy+medium --game scopone", "is a pair.* easy and medium one at a time"),
        ("easy medium", "one network. Export easy, medium one at a time"),
        ("eazy", "Did you mean 'easy'"),
        ("hard:eazy", "searches.* Did you mean 'easy'"),
        ("sample:", "Name the network to draw from"),
        ("missing.safetensors", "does not exist"),
        ("run/checkpoint.safetensors", "of the kind 'checkpoint'"),
        ("run --game scopa", "trained for scopone, not scopa. Leave the game out"),
        ("old.onnx", "is an ONNX file already"),
        ("sample:old.onnx", "is an ONNX file already"),
        ("hard:old.onnx", "searches.* is an ONNX file already"),
        ("easy --game briscola", "Unknown game"),
        ("easy --rule cirulla=true", "Unknown house rule"),
        ("easy --rule quindici --rule asso_piglia_tutto", "contradict"),
        ("easy --deals 5 --time-limit 1", "Drop --deals, --time-limit"),
        ("easy --onnx run/agent.safetensors", "exists already"),
        ("easy --onnx run", "exists already"),
        ("easy --onnx new/", "does not name a file"),
        ("easy --onnx new/bot.onnx", "There is no folder new"),
        ("easy --onnx run/agent.safetensors/bot.onnx", "There is no folder"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, words, message):
    shutil.copy(SAMPLES / "onnx_v1/bot.onnx", "old.onnx")
    before = files()
    with pytest.raises(SystemExit, match=f"^Error: .*{message}"):
        run(export, "--onnx", "bot.onnx", *words.split())
    assert files() == before


@pytest.mark.parametrize(
    ("search", "network"),
    [
        ("hard", "hard_net"),
        ("master:8", "hard_net"),
        ("master@1", "hard_net@1"),
        ("responder:easy", "hard_net"),
        ("sample:hard", "hard_net"),
        ("hard:sample:medium", "sample:medium"),
        ("master:4:hard:run", "run"),
    ],
)
def test_a_search_is_refused_with_the_name_of_its_network(search, network):
    with pytest.raises(InputError, match="searches") as refusal:
        agents.export_onnx(search, "bot.onnx", game="scopone")
    named = re.findall(r"(?:its network|sparse one), (.*?)\.(?: It|$)", str(refusal.value))
    assert named[0] == network
    hashes = {agents.load(name, "scopone").network_hashes()[0] for name in named}
    if search == "hard":
        assert hashes == set(agents.load(search, "scopone").network_hashes())


def test_a_rule_that_the_graph_has_not_been_taught_is_refused(monkeypatch):
    assert set(HOUSE_RULES) == onnx_export.EXPRESSED
    monkeypatch.setattr(onnx_export, "EXPRESSED", onnx_export.EXPRESSED - {"re_bello"})
    with pytest.raises(InputError, match="cannot express the rule re_bello"):
        agents.export_onnx(Path("run"), "bot.onnx")


def test_a_failed_write_leaves_nothing(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = files()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"Cannot write bot\.onnx \(No space"):
        agents.export_onnx("run", "bot.onnx")
    assert files() == before


@pytest.mark.parametrize("module", ["onnx", "onnxruntime"])
def test_without_the_extra_only_data_sets_are_written(run, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    for name in ("agents.export.onnx.model", "agents.players.onnx.runtime"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(SystemExit, match=r"pip install '\.\[onnx\]'"):
        run(export, "easy", "--onnx", "bot.onnx")
    assert "Wrote" in run(export, "greedy", "--deals", 1, "--numpy", "games")


def test_a_network_player_is_written_as_it_plays():
    player = agents.load("sample:run", "scopone", rules={"re_bello": True})
    made = agents.export_onnx(player, "bot.onnx")
    assert (made["game"], made["rules"], made["mixed"]) == ("scopone", {"re_bello": True}, True)
    assert [made["weights_sha256"]] == player.network_hashes()
    with pytest.raises(InputError, match=r"trained for scopone, not scopa\. Leave the game out"):
        agents.export_onnx(player, "other.onnx", game="scopa")


@pytest.mark.parametrize("source", [agents.load("greedy"), 7, None, dict])
def test_any_other_object_is_refused(source):
    with pytest.raises(InputError, match=r"is not a single network\. Give a name"):
        agents.export_onnx(source, "bot.onnx")
