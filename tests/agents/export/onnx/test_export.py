"""The exported file, beside the player that it came from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import agents
from agents.networks.actor_critic import ActorCritic
from agents.networks.agent import Agent, read_agent, write_agent
from agents.networks.architecture import Architecture
from agents.players.levels import WEIGHTS
from agents.players.onnx.format import INPUTS, inputs_of
from agents.players.onnx.runtime import session_of
from benchmarks.onnx_agreement import disagreement, varied_views
from scopa_env import Rules, View, Views
from tests.agents.networks import Bilinear
from tests.helpers import ROOT, SAMPLES, python

SAMPLE = SAMPLES / "onnx_v1" / "bot.onnx"
slow = pytest.mark.slow


def about(path):
    [entry] = onnx.load(path).metadata_props
    assert entry.key == "scopa_env"
    return json.loads(entry.value)


def untrained(rules, features=2, sees_score=False, **architecture):
    """An agent's file with random weights, and its name."""
    shape = Architecture(**architecture)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        weights = ActorCritic.of(shape, features, Rules()).exported()
    agent = Agent(rules, shape, weights, {}, features, sees_score=sees_score)
    write_agent(Path("agent.safetensors"), agent)
    return f"net:{shape.custom}:agent.safetensors" if shape.custom else "agent.safetensors"


def assert_plays_alike(name, rules):
    others, gap = disagreement(name, varied_views(rules, 150))
    assert others == 0
    assert gap < 2e-4


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("easy@1", Rules("scopone_classico")),
        ("sample:hard_net", Rules("scopa")),
        (str(WEIGHTS / "scopone/sparse.safetensors"), Rules("scopone")),
        # It has features 2 and a history, sees the score, and is mixed.
        (str(SAMPLES / "run_v2"), Rules("scopone", target=4)),
    ],
    ids=["plain", "sampled", "sparse", "history"],
)
def test_the_file_plays_as_its_player(name, rules):
    assert_plays_alike(name, rules)


@slow
def test_a_network_that_never_saw_the_score_is_not_shown_it():
    rules = Rules("scopa_small", target=3)
    assert_plays_alike(untrained(rules, features=2, gate=False, blocks=2), rules)


@slow
def test_sparse_rows_whose_sums_pass_16_bits_are_added_as_in_python():
    agent = read_agent(SAMPLES / "sparse_v1")
    rows = np.full_like(agent.weights["policy.rows"], 2000)
    write_agent(
        Path("a.safetensors"), replace(agent, weights=agent.weights | {"policy.rows": rows})
    )
    assert_plays_alike("a.safetensors", Rules())


class Remembering(Bilinear):
    inputs = ("context", "features", "owner", "plays", "play_mask")

    def forward(self, context, features, owner, plays, hiding):
        logits, summary = super().forward(context, features, owner)
        return logits * (hiding.softmax(2) @ plays).sum((1, 2))[owner], summary


@slow
@pytest.mark.parametrize(
    "network",
    [
        {"custom": "tests.agents.networks.Bilinear", "inputs": "plain"},
        {"custom": f"{__name__}.Remembering"},
    ],
    ids=["plain", "plays"],
)
def test_a_network_class_of_the_users_own_is_exported_too(network):
    assert_plays_alike(untrained(Rules(), **network), Rules())


@pytest.fixture(scope="module")
def medium(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "bot.onnx"
    with pytest.warns(UserWarning, match="trained for scopa and is used for scopa .napola"):
        return agents.export_onnx("medium", path, rules={"napola": True})


def test_the_file_says_what_it_is(medium):
    stated = about(medium["path"])
    assert stated | {"path": medium["path"]} == medium
    expected = {"kind": "onnx", "format": 1, "player": "medium@1", "game": "scopa", "mixed": False}
    assert stated.items() >= (expected | {"rules": {"napola": True}}).items()
    assert Rules("scopa", **stated["all_rules"]) == Rules(napola=True)
    assert stated["weights_sha256"] == agents.load("medium").network_hashes()[0]
    assert stated["cards"][6] == "7D"


def test_it_has_standard_operators_only(medium):
    model = onnx.load(medium["path"])
    onnx.checker.check_model(model, full_check=True)
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 18)]
    assert {node.domain for node in model.graph.node} == {""}
    assert len({node.name for node in model.graph.node} - {""}) == len(model.graph.node)


def test_the_manual_lists_the_inputs():
    manual = (ROOT / "docs/reference/formats/onnx.md").read_text()
    for name, (shape, meaning) in INPUTS.items():
        assert f"| `{name}` | [{', '.join(map(str, shape))}] | {meaning} |" in manual


@pytest.fixture(scope="module")
def session(medium):
    return session_of(Path(medium["path"]).read_bytes())


def test_of_moves_that_tie_the_first_is_made(session):
    inputs = inputs_of(View.parse("scopa; hand 2C 2S 2B; table 3D 4D 5D 6D"))
    assert session.run(["probabilities"], inputs)[0].tolist() == [1, 0, 0]


def changed(name, index, number):
    def change(inputs):
        inputs[name][index] = number

    return change


def replaced(name, make):
    return lambda inputs: inputs.update({name: np.ascontiguousarray(make(inputs[name]))})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (changed("hand", 0, 7), "hand may hold only 0 and 1"),
        (changed("score", 0, -1), "score may not be negative"),
        (changed("table", 20, 1), "A card is in two of"),
        (changed("hand", 39, 1), "hand has the wrong size"),
        (replaced("piles", np.zeros_like), "too few or too many cards"),
        (replaced("piles", np.flipud), "history does not lead"),
        (replaced("history", np.flipud), "history does not lead"),
        (replaced("history", lambda plays: plays[::2]), "history does not lead"),
        (changed("history", (0, 0), 0), "must have one card played"),
        (replaced("last_taker", np.zeros_like), "last_taker must mark"),
        (replaced("last_taker", np.flipud), "last_taker must mark"),
        (replaced("legal_moves", lambda moves: moves[:0]), "legal_moves is empty"),
        (changed("legal_moves", (0, 1, 39), 1), "take only cards of table"),
    ],
)
def test_facts_that_do_not_fit_stop_the_run_with_the_reason(session, change, message):
    line = "scopa; hand 1S; table 10C 6D; piles 3D 4D 7C / 5D 2S 7B; history "
    inputs = inputs_of(View.parse(line + "7C takes 3D 4D / 10C / 2S / 7B takes 5D 2S"))
    session.run(None, inputs)
    change(inputs)
    with pytest.raises(Exception, match=message):
        session.run(None, inputs)


def test_a_file_of_format_1_takes_todays_inputs_and_plays_as_its_agent(medium):
    stored, player = session_of(SAMPLE.read_bytes()), agents.load(f"sample:{SAMPLES / 'run_v1'}")
    views = varied_views(Rules(), 40)
    chances = np.concatenate([stored.run(["probabilities"], inputs_of(view))[0] for view in views])
    assert chances == pytest.approx(player.probabilities(Views.of(views)), abs=1e-5)
    assert about(SAMPLE).keys() <= medium.keys()
    old, new = (onnx.load(path).graph for path in (SAMPLE, medium["path"]))
    for ports in ("input", "output"):
        declared = (
            [(port.name, port.type) for port in getattr(graph, ports)] for graph in (old, new)
        )
        assert next(declared) == next(declared)


@slow
def test_an_export_repeats_exactly_without_pytorch_or_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = """
import os, sys, agents

def refuse_telemetry(event, details):
    if event == "import" and details[0].startswith("onnxruntime"):
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.addaudithook(refuse_telemetry)
agents.export_onnx("easy", "a.onnx")
print("torch" in sys.modules)
"""
    assert python("-c", script).stdout == "False\n"
    agents.export_onnx("easy", "b.onnx")
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()
