"""An evaluation reports a language model's illegal replies beside its margin."""

import csv
import json
import runpy
import shutil
from pathlib import Path

import agents
from scopa_env import TextPlayer
from tests.helpers import SAMPLES

SAMPLE = SAMPLES / "tournament_replies_v3"
careless = runpy.run_path(SAMPLE / "careless.py")["load"]


def counts(figures):
    return figures["given"], figures["illegal"], figures["random_moves"]


def test_the_share_is_in_every_report_and_only_where_it_belongs(capsys):
    player = careless()
    results = agents.evaluate(["greedy", "random", player], deals=3, out="out")
    plain, *others = results["pairings"]
    replies = [pairing["replies"] for pairing in others]
    assert (results["complete"], "replies" in plain) == (True, False)
    assert [list(sides) for sides in replies] == [["b"], ["b"]]
    totals = tuple(map(sum, zip(*(counts(sides["b"]) for sides in replies), strict=True)))
    assert totals == (player.replies, player.illegal_replies, player.random_moves)
    assert totals[0] > totals[1] > totals[2] > 0
    share = replies[0]["b"]["illegal"] / replies[0]["b"]["given"]

    printed = capsys.readouterr().out
    head, *rows = printed.split("\n\n")[1].splitlines()[1:]
    assert "margin  b's illegal replies" in head
    assert [row.split()[5] for row in rows[:2]] == ["-", f"{share:.1%}"]
    assert f"Of careless's {totals[0]} replies, {totals[1]} were illegal" in printed
    assert f"illegal replies {share:.1%}" in Path("out/report.html").read_text()
    with Path("out/results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["replies_b_illegal_share"] for row in rows[:2]] == ["", str(share)]
    assert float(rows[1]["wins"]) == others[0]["wins"]


def test_each_side_has_its_own_count_also_in_a_mixture_or_a_pair():
    player, polite = careless(), TextPlayer(lambda prompts: ["1"] * len(prompts))
    sides = [agents.pair(player, polite), agents.pair(polite, "greedy")]
    [pairing] = agents.evaluate(sides, game="scopone", deals=2, progress=False)["pairings"]
    a, b = pairing["replies"].values()
    assert (a["illegal"], b["illegal"]) == (player.illegal_replies, 0)
    assert a["given"] + b["given"] == player.replies + polite.replies
    assert b["given"] > 30


def test_the_counts_depend_neither_on_workers_nor_on_resuming():
    shutil.copytree(SAMPLE, "stored")
    shutil.copy(SAMPLE / "careless.py", ".")
    stored = json.loads(Path("stored/results.json").read_text())["pairings"]

    def pairings(**settings):
        players = ["py:careless.load", "greedy"]
        return agents.evaluate(players, progress=False, **settings)["pairings"]

    assert pairings(resume="stored") == stored
    assert pairings(resume="stored", deals=5, workers=1) == pairings(deals=5, workers=2) != stored
