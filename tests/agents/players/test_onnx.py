"""An exported ONNX file as a player."""

import hashlib
import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import agents
from agents.cli import bot
from agents.players.outside.protocol import decode_move, encode_view
from agents.runtime.formats import MAX_BYTES
from benchmarks.onnx_agreement import varied_views
from scopa_env import InputError, Positions, Rules, Views
from tests.helpers import SAMPLES, python

# Release 0.2.0 wrote it from sample:run_v1.
SAMPLE, ORIGINAL = SAMPLES / "onnx_v1/bot.onnx", SAMPLES / "run_v1"


@pytest.fixture(scope="module")
def views():
    return Views.of(varied_views(Rules(), 60))


def edited(*changes, name="bot.onnx", **header):
    """A copy of the sample with a changed model or header."""
    model = onnx.load(SAMPLE)
    [entry] = model.metadata_props
    entry.value = json.dumps(json.loads(entry.value) | header)
    for change in changes:
        change(model)
    Path(name).write_bytes(model.SerializeToString())
    return name


def test_the_file_of_release_0_2_0_states_the_distribution_of_its_agent_and_draws_by_it(views):
    player, original = agents.load(SAMPLE, seed=3), agents.load(f"sample:{ORIGINAL}", seed=3)
    assert player.plays_mixed()
    assert player.probabilities(views) == pytest.approx(original.probabilities(views), abs=1e-5)
    assert np.array_equal(player.choose_batch(views), original.choose_batch(views))


def test_a_file_that_is_not_mixed_makes_the_best_move_unless_it_is_sampled(views):
    player, original = agents.load(f"file:{edited(mixed=False)}"), agents.load(ORIGINAL)
    assert not player.draws_randomly
    assert np.array_equal(player.probabilities(views), original.probabilities(views))
    expected = agents.load(SAMPLE).probabilities(views)
    assert np.array_equal(agents.load("sample:bot.onnx").probabilities(views), expected)


@pytest.mark.parametrize("name", [SAMPLE, f"sample:{ORIGINAL}"], ids=["file", "agent"])
def test_it_skips_views_without_a_move_as_its_agent_does(name):
    player, waiting = agents.load(name), Positions.deal("scopa", 3, 0).views([1, 0, 1])
    assert player.choose_batch(waiting)[[0, 2]].tolist() == [0, 0]
    assert len(player.move_logits(waiting)) == len(waiting.move_list)
    assert len(player.probabilities(waiting[:0])) == 0


@pytest.mark.parametrize("name", ["bot", "più bot.bin", "BOT.ONNX"])
def test_it_is_known_under_any_name_by_the_hash_of_its_bytes(name):
    shutil.copy(SAMPLE, name)
    assert agents.load(name).network_hashes() == [hashlib.sha256(SAMPLE.read_bytes()).hexdigest()]


def test_a_runs_folder_may_be_named_like_one():
    shutil.copytree(ORIGINAL, "run.onnx")
    assert agents.load("run.onnx").network_hashes() == agents.load(ORIGINAL).network_hashes()


def test_its_pickle_needs_no_file_and_draws_on(views):
    player = agents.load(f"sample:{edited(mixed=False)}", seed=5)
    player.choose_batch(views[:2])
    stored = pickle.dumps(player)
    Path("bot.onnx").unlink()
    assert np.array_equal(pickle.loads(stored).choose_batch(views), player.choose_batch(views))


def test_an_evaluation_finds_it_level_with_its_agent():
    results = agents.evaluate([edited(mixed=False), ORIGINAL], deals=4, workers=1, progress=False)
    assert results["pairings"][0]["margin_ci"] == [0, 0]


def test_a_search_is_guided_by_it_and_records_its_hash(views):
    search, view = agents.load(f"hard:{SAMPLE}"), views[32]
    assert search.choose(view) in view.legal_moves
    assert agents.load(SAMPLE).network_hashes()[0] in search.network_hashes()


@pytest.mark.slow
def test_it_is_exactly_as_exploitable_as_its_agent_and_serves_as_an_opponent():
    quick = {"game": "scopa_tiny", "deals": 200, "threads": 1, "evaluations": 0, "progress": False}
    rules = {"pack": "1D 2D 7D 1C 3C 7S", "hand_size": 2, "table_size": 2}
    quick |= {"evaluation_deals": 20, "rules": rules}
    name = f"sample:{agents.train(out='first', **quick).folder}"
    agents.export_onnx(name, "bot.onnx")
    game = Rules("scopa_tiny", **rules)
    expected = agents.exploitability(name, game)
    assert expected > 0.01
    assert agents.exploitability("bot.onnx", game) == pytest.approx(expected, abs=1e-5)
    assert agents.train(out="second", opponent="bot.onnx", **quick).deals >= 200


@pytest.mark.slow
def test_scopa_bot_serves_it(views):
    request = json.dumps(encode_view(views[0], 0))
    reply = python("-m", bot.__name__, edited(mixed=False), input=request).stdout
    assert decode_move(json.loads(reply)) == agents.load(ORIGINAL).choose(views[0])


def test_it_refuses_another_game_or_size_and_warns_once_of_other_rules(recwarn):
    with pytest.raises(InputError, match=r"trained for scopa, not scopone\. Use game=scopa"):
        agents.load(SAMPLE, "scopone")
    with pytest.raises(InputError, match=r"cannot play scopa \(seats=4\).* Export its network"):
        agents.load(SAMPLE, rules={"seats": 4})
    player = agents.load(SAMPLE, rules={"quindici": True})
    with pytest.raises(InputError, match="not scopone"):
        player.choose_batch(Positions.deal("scopone", 1, 0).views())
    for _ in range(2):
        player.choose_batch(Views.of(varied_views(Rules(quindici=True), 20)))
    [warning] = recwarn
    assert "exported for scopa and is used for scopa (quindici=True)" in str(warning.message)


def external_tensor():
    Path("secret").write_bytes(bytes(4))
    tensor = TensorProto(name="secret", data_type=TensorProto.FLOAT, dims=[1])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="secret")
    return tensor


def external_constant():
    return helper.make_node("Constant", [], ["secret"], value=external_tensor())


def in_a_branch(model):
    branch = helper.make_graph([external_constant()], "branch", [], [])
    model.graph.node.append(helper.make_node("If", ["match"], ["x"], then_branch=branch))


def in_a_function(model):
    model.functions.add(name="f").node.append(external_constant())


def with_a_library(model):
    model.graph.node.append(helper.make_node("EPContext", [], ["x"], domain="com.microsoft"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.graph.initializer.append(external_tensor()), "has external data"),
        (lambda model: model.graph.node.append(external_constant()), "has external data"),
        (in_a_branch, "has external data"),
        (in_a_function, "has external data"),
        (with_a_library, "'com.microsoft.EPContext', which is not standard"),
        (lambda model: model.metadata_props.pop(), "was not written by scopa-env"),
        (lambda model: model.graph.input.pop(), "has other inputs or outputs"),
        (lambda model: model.graph.node.pop(9), "cannot be opened by onnxruntime"),
        ({"format": 2}, "newer scopa-env: it has format 2.* Upgrade"),
        ({"format": "1"}, "has a damaged header"),
        ({"game": "briscola"}, "has a damaged header .*Unknown game"),
        ({"rules": 7}, "has a damaged header"),
    ],
)
def test_a_file_that_is_not_as_exported_gets_one_message(change, message, capfd):
    with pytest.raises(InputError, match=rf"^bot\.onnx .*{message}.*\.$"):
        agents.load(edited(**change) if isinstance(change, dict) else edited(change))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "truncated, damaged or not an ONNX file"),
        (SAMPLE.read_bytes()[:5000], "truncated, damaged"),
        (SAMPLE.read_bytes().replace(b"\n", b"\r\n"), "truncated, damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "truncated, damaged"),
        (None, "does not exist"),
    ],
    ids=["empty", "cut", "crlf", "text", "missing"],
)
def test_so_does_one_that_is_no_model(content, message):
    if content is not None:
        Path("bot.onnx").write_bytes(content)
    with pytest.raises(InputError, match=f"{message}.* that scopa-export --onnx wrote"):
        agents.load("bot.onnx")


def test_an_oversized_file_is_not_read():
    with Path("bot.onnx").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 1 GiB"):
        agents.load("bot.onnx")


@pytest.mark.parametrize(
    ("operator", "operand", "message"),
    [
        ("Add", np.float32("nan"), "does not give each move a score"),
        ("Tile", np.array([2]), "does not give each move a score"),
        ("Gather", np.array([99]), "fails at"),
    ],
)
def test_a_file_that_gives_no_scores_makes_no_move(views, operator, operand, message):
    def spoil(model):
        next(node for node in model.graph.node if node.output == ["logits"]).output[0] = "sound"
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(operand), "operand"))
        model.graph.node.append(helper.make_node(operator, ["sound", "operand"], ["logits"]))

    with pytest.raises(InputError, match=message):
        agents.load(edited(spoil)).choose(views[0])


@pytest.mark.parametrize("module", ["onnx", "onnxruntime"])
def test_without_the_extra_it_says_what_to_install(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "agents.players.onnx.runtime", raising=False)
    with pytest.raises(InputError, match=r"pip install '\.\[onnx\]'"):
        agents.load(SAMPLE)


@pytest.mark.parametrize(
    "use",
    [
        lambda: agents.train(init=str(SAMPLE), deals=10, out="run", progress=False),
        lambda: agents.load(f"net:tests.agents.networks.Bilinear:{SAMPLE}"),
        lambda: agents.load_network(SAMPLE, "scopa"),
    ],
    ids=["init", "net", "load_network"],
)
def test_where_weights_are_needed_it_is_not_called_damaged(use):
    with pytest.raises(InputError, match=r"is an ONNX file, which can only play\. Name the run's"):
        use()
