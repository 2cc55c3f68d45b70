"""Only games of the same players are pooled, and an evaluation can always be finished."""

import json
import secrets
import shutil
import sys
from pathlib import Path

import pytest

import agents
from agents.evaluation import tournament
from agents.runtime.folders import locked
from scopa_env import InputError, Move, Player, read_records
from tests.agents.training.runs import train
from tests.helpers import SAMPLES, contents

BOT = """
import json, pathlib, sys

def place():
    return int(pathlib.Path("place").read_text())

class Bot:
    def choose(self, view):
        return view.legal_moves[place()]

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        print(json.dumps(request["legal_moves"][(place())]), flush=True)
"""


class Reading(Player):
    def choose(self, view):
        return view.legal_moves[int(Path("place").read_text())]


class Broken(Player):
    def choose(self, view):
        return Move("1D", "1D")


def evaluate(players=None, **settings):
    return agents.evaluate(players, **{"progress": False, "workers": 1} | settings)


def figures(results):
    return {key: results[key] for key in ("pairings", "ratings", "nash", "habits", "complete")}


@pytest.fixture(autouse=True)
def _bot(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    Path("mine.py").write_text(BOT)
    Path("place").write_text("0")


@pytest.mark.parametrize(
    "player",
    [
        Reading(),
        f"cmd:{sys.executable} mine.py",
        "hard:py:mine.Bot",
        pytest.param("py:mine.Bot", marks=pytest.mark.slow),
    ],
    ids=["object", "program", "under a search", "class"],
)
def test_a_player_whose_play_has_changed_is_refused_wherever_the_change_lies(player):
    evaluate([player, "greedy"], deals=6, out="a")
    before = contents("a")
    Path("place").write_text("-1")
    for again in ({"resume": "a", "deals": 12}, {"out": "a", "deals": 6}):
        with pytest.raises(InputError, match="has changed since"):
            evaluate([player, "greedy"], **again)
    assert contents("a") == before
    Path("place").write_text("0")
    assert evaluate([player, "greedy"], resume="a", deals=8)["pairings"][0]["deals"] == 8


def test_after_an_edit_all_stored_games_are_played_again():
    """The edit changes one early game, which the last samples would not show."""
    players = [f"cmd:{sys.executable} mine.py", "greedy"]
    evaluate(players, deals=40, records=True, out="a")
    Path("mine.py").write_text(BOT + "# Mended.\n")
    assert evaluate(players, resume="a", deals=41)["complete"]
    first = [str(card) for card in next(read_records("a/records/0-1.jsonl")).deals[0].deck]
    hands = [first[start : start + 3] for start in range(38)]
    edited = f"-(sorted(request['hand']) in {[*map(sorted, hands)]})"
    Path("mine.py").write_text(BOT.replace("(place())", edited))
    with pytest.raises(InputError, match="of 41 stored samples now end differently"):
        evaluate(players, resume="a", deals=42)


def test_a_player_that_never_repeats_itself_goes_on_until_its_code_changes():
    players = [f"cmd:{sys.executable} mine.py", "greedy"]
    drawing = "import random\n" + BOT.replace("(place())", "random.choice([0, -1])")
    Path("mine.py").write_text(drawing)
    evaluate(players, deals=12, out="a")
    with pytest.warns(UserWarning, match="differently each time"):
        assert evaluate(players, resume="a", deals=14)["complete"]
    Path("mine.py").write_text(drawing.replace("[0, -1]", "[0, 0, -1]"))
    with pytest.raises(InputError, match="has changed since"):
        evaluate(players, resume="a", deals=16)


@pytest.mark.parametrize(
    "settings",
    [{"players": ["base", "random"]}, {"against": ["sample:base"]}, {"agreement": "base"}],
    ids=lambda settings: next(iter(settings)),
)
def test_weights_that_have_changed_are_refused(settings):
    train(deals=8, out="base")
    evaluate(**settings, deals=2, out="a")
    train(resume="base", deals=16)
    with pytest.raises(InputError, match="changed since"):
        evaluate(resume="a", deals=4)


def test_the_same_command_leaves_a_finished_evaluation_as_it_is():
    settings = {"players": ["easy", "random", "greedy"], "records": True, "luck": True, "out": "a"}
    first, before = evaluate(**settings, deals=5), contents("a")
    assert evaluate(**settings, deals=5) == first
    assert contents("a") == before


@pytest.mark.parametrize(
    "design",
    [{}, {"against": ["expert"]}, {"game": "scopone", "crossplay": True}],
    ids=["round robin", "references", "cross-play"],
)
def test_a_newcomer_that_fails_can_be_dropped_and_the_others_keep_their_games(design):
    settings = design | {"deals": 3, "records": True}
    whole = evaluate(["greedy", "random", "easy"], **settings, out="whole")
    evaluate(["greedy", "random"], **settings, out="a")
    with pytest.raises(agents.PlayerError, match="leave it out"):
        evaluate(["greedy", "random", Broken(), "easy"], resume="a")
    with pytest.raises(InputError, match="cannot change or drop random"):
        evaluate(["greedy", "easy"], resume="a")
    games = {content for path, (content, _) in contents("a/outcomes").items() if content}
    with pytest.warns(UserWarning, match="Dropped Broken"):
        assert figures(evaluate(["greedy", "random", "easy"], resume="a")) == figures(whole)
    assert {content for content, _ in contents("a/outcomes").values()} <= games
    for path in Path("whole/records").iterdir():
        assert Path("a/records", path.name).read_text() == path.read_text()
    assert len([*Path("a/records").iterdir()]) == len([*Path("whole/records").iterdir()])


def test_the_first_command_makes_it_complete_again():
    first = evaluate(deals=3, out="a")
    with pytest.raises(agents.PlayerError):
        evaluate(["greedy", "random", Broken()], resume="a")
    with pytest.warns(UserWarning, match="Dropped Broken"):
        assert evaluate(deals=3, out="a") == first


def test_a_newcomer_that_was_interrupted_is_dropped_on_request_and_its_games_are_kept():
    first = evaluate(deals=3, out="a")
    evaluate(["greedy", "random", "expert"], resume="a")
    Path("a/outcomes/1-2.bin").write_bytes(b"")
    games = Path("a/outcomes/0-2.bin").read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        evaluate(deals=3, out="a")
    with pytest.warns(UserWarning, match="Dropped expert"):
        assert evaluate(["greedy", "random"], resume="a") == first
    assert [path.read_bytes() for path in Path("a/dropped").glob("*/0-2.bin")] == [games]


def test_meeting_a_player_that_never_repeats_itself_hides_no_change():
    class Noisy(Player):
        def choose(self, view):
            return secrets.choice(view.legal_moves)

    players = [Noisy(), Reading(), "greedy"]
    evaluate(players, deals=6, out="a")
    Path("place").write_text("-1")
    with pytest.raises(InputError, match="Reading has changed"):
        evaluate(players, resume="a", deals=8)


def test_a_folder_is_locked_before_it_is_read_and_players_are_loaded(monkeypatch):
    evaluate(deals=2, out="a")
    load = tournament._load_players

    def slowly(*arguments):
        with pytest.raises(InputError, match="Another job"), locked(Path("a")):
            pass
        return load(*arguments)

    monkeypatch.setattr(tournament, "_load_players", slowly)
    assert len(evaluate(["greedy", "random", "expert"], resume="a")["pairings"]) == 3


def test_one_draw_of_a_player_is_called_an_upper_bound_in_every_file(capsys):
    evaluate(["ismcts:2", "greedy"], game="scopa_tiny", deals=2, out="a", progress=True)
    assert "upper bound" in capsys.readouterr().out.partition("best response gains")[2][:200]
    players = json.loads(Path("a/results.json").read_text())["players"]
    assert [player["exploitability_kind"] for player in players] == ["upper bound", "exact"]
    assert ",upper bound," in Path("a/results.csv").read_text()
    assert "<small>upper bound</small>" in Path("a/report.html").read_text()


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize("name", ["small", "sequential", "searching"])
def test_an_evaluation_of_the_last_release_keeps_its_margins(name, monkeypatch):
    shutil.copytree(SAMPLES / "run_v1", "run_v1")
    shutil.copytree(SAMPLES / "release_0.2.0" / name, f"release/{name}")
    monkeypatch.chdir("release")
    before, again = json.loads(Path(name, "results.json").read_text()), evaluate(resume=name)
    margins = ([pairing["margin"] for pairing in some["pairings"]] for some in (before, again))
    assert next(margins) == next(margins)
    assert again["complete"]


def test_an_object_resumes_whatever_it_is_called():
    player = Reading()
    player.name = "search+net+book"
    evaluate([player, "greedy"], deals=2, out="a")
    assert evaluate([player, "greedy"], resume="a", deals=3)["pairings"][0]["deals"] == 3
