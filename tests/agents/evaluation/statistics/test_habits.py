from collections import Counter

import pytest

import agents
from agents import PlayerError
from scopa_env import read_records
from tests.agents.evaluation.helpers import evaluate


@pytest.mark.parametrize(("game", "budget"), [("scopa", {"deals": 9}), ("scopone", {"matches": 3})])
def test_the_habits_are_those_of_the_recorded_games(game, budget):
    settings = {"game": game, "records": True, "agreement": "greedy", "out": "out", **budget}
    results = evaluate(["expert", "random", "easy"], **settings)
    judge, counts = agents.load("greedy", game), Counter()
    for record in (
        record for stem in ("0-1", "1-2") for record in read_records(f"out/records/{stem}.jsonl")
    ):
        side, positions = record.players.index("random"), list(record.positions())
        counts["deals"] += len(record.deals)
        counts["made"] += positions[-1].points[side]["scope"]
        counts["conceded"] += positions[-1].points[1 - side]["scope"]
        turns = (position for position in positions if position.to_move is not None)
        for before, move in zip(
            turns, (move for deal in record.deals for move in deal.moves), strict=True
        ):
            if before.to_move % 2 == side:
                offered, free = (
                    any(move.taken for move in before.legal_moves),
                    len(before.legal_moves) > 1,
                )
                counts["sevens"] += move.card.rank == 7 and not move.taken
                counts["offered"] += offered
                counts["passed"] += offered and not move.taken
                counts["free"] += free
                counts["agreed"] += free and move == judge.choose(before.view(before.to_move))
    habits = results["habits"][1]
    assert {key: habits[key] for key in habits if f"{key}_ci" in habits} == pytest.approx(
        {
            "scope_made": counts["made"] / counts["deals"],
            "scope_conceded": counts["conceded"] / counts["deals"],
            "sevens_laid": counts["sevens"] / counts["deals"],
            "captures_passed_up": counts["passed"] / counts["offered"],
            "agreement": counts["agreed"] / counts["free"],
        }
    )


def test_only_the_first_samples_are_counted_and_the_judge_changes_no_result():
    short, long = (evaluate(["expert", "random"], deals=n) for n in (1000, 2500))
    assert long["habits"][0]["agreement"] == 1
    assert long["habits"][1]["sevens_laid"] == pytest.approx(short["habits"][1]["sevens_laid"])
    assert long["habits"][1]["scope_made"] == pytest.approx(
        long["pairings"][0]["categories"]["scope"]["b"]
    )
    unjudged = evaluate(["expert", "random"], deals=1000, agreement=None)
    assert unjudged["pairings"] == short["pairings"]
    assert "agreement" not in unjudged["habits"][0]


def test_a_judge_that_fails_is_named():
    with pytest.raises(PlayerError, match="OutOfRange failed"):
        evaluate(deals=2, agreement="py:tests.agents.bots.OutOfRange")
