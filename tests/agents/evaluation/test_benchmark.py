import dataclasses
import json
from pathlib import Path
from statistics import fmean

import pytest

import agents
import scopa_env
from agents.evaluation.reports.tables import plus_minus
from agents.evaluation.suites import SUITES, Suite
from scopa_env import InputError
from tests.agents import bots
from tests.agents.evaluation.test_evaluation import evaluate


@pytest.fixture
def short(monkeypatch):
    suite = Suite(7, {"random": 6, "greedy": 4}, {"easy@1": 5}, ("scopa_tiny", "scopone_tiny"))
    monkeypatch.setitem(SUITES, "v1", suite)


def test_version_1_is_never_edited():
    assert dataclasses.astuple(SUITES["v1"]) == (
        1_000_001,
        {"random": 1000, "greedy": 1000, "expert": 1000, "ismcts": 250},
        {"easy@1": 1000, "medium@1": 1000, "hard_net@1": 1000, "hard@1": 1000, "master@1": 250},
        ("scopa_tiny", "scopa_small", "scopone_tiny"),
    )


@pytest.mark.slow
def test_version_1_gives_the_figures_that_it_gave():
    [line] = evaluate(["expert"], benchmark="v1", game="scopa_tiny")["citations"]
    assert line.partition(", environment 0, ")[2] == (
        "benchmark v1, scopa_tiny: expert scores +0.38 ±0.06 points a deal (random +1.12 ±0.12, "
        "greedy +0.69 ±0.10, expert +0.00 ±0.00, ismcts -0.28 ±0.17); exploitability "
        "scopa_tiny 0.605, scopa_small 0.637, scopone_tiny 0.215."
    )


@pytest.mark.usefixtures("short")
def test_the_line_has_the_versions_the_score_and_what_exploitability_there_is():
    results = evaluate(["medium", "greedy"], benchmark="V1", names=["mine", "G"], out="out")
    ours = results["pairings"][:3]
    assert [(one["b"], one["deals"]) for one in ours] == [
        ("random", 6),
        ("greedy", 4),
        ("easy@1", 5),
    ]
    assert (
        ours[1]["margin"]
        == evaluate(["medium", "greedy"], deals=4, seed=7)["pairings"][0]["margin"]
    )
    assert results["benchmark"][0]["margin"] == pytest.approx(fmean(one["margin"] for one in ours))
    network, baseline = results["citations"]
    weights, score = (
        agents.load("medium").network_hashes()[0][:12],
        plus_minus(results["benchmark"][0]),
    )
    assert network.startswith(
        f"scopa-env {scopa_env.__version__}, environment 0, benchmark v1, scopa: "
        f"mine (medium, medium@1, weights {weights}) scores {score}"
    )
    assert network.endswith("plays no small game.")
    assert baseline.endswith("exploitability scopa_tiny 1.163, scopone_tiny 0.294.")
    assert evaluate(["medium", "greedy", "random"], resume="out")["citations"][:2] == [
        network,
        baseline,
    ]


@pytest.mark.usefixtures("short")
def test_an_unfinished_benchmark_has_no_line_to_cite():
    with pytest.raises(agents.PlayerError):
        evaluate([bots.Crashing()], benchmark="v1", out="out")
    assert json.loads(Path("out/results.json").read_text())["citations"] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"deals": 5}, "fixes deals"),
        ({"seed": 0}, "fixes seed"),
        ({"against": ["easy"]}, "fixes against"),
        ({"rules": {"napola": True}}, "fixes rules"),
        ({"matches": 5}, "fixes matches"),
        ({"benchmark": "v2"}, "Choose from: v1"),
        ({"players": None}, "Name the players"),
    ],
)
def test_what_the_suite_fixes_cannot_be_changed(settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"players": ["greedy"], "benchmark": "v1"} | settings)
