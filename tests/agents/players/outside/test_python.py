from pathlib import Path

import numpy as np
import pytest

import agents
from agents.players.outside.code import code_of_player
from scopa_env import InputError, Player, PolicyPlayer, Positions
from scopa_env.players import PlayerName

HERE = "py:tests.agents.players.outside.test_python"
BATCHES = []


class Echo(Player):
    def __init__(self, text):
        self.text = text

    def choose(self, view):
        return view.legal_moves[0]


def echo(text):
    return Echo(text)


def from_file(path):
    slope = float(Path(path).read_text())

    def logits(observations, masks):
        BATCHES.append(len(masks))
        return masks * np.arange(40) * slope

    return PolicyPlayer(logits=logits, samples=False)


def plain():
    return PolicyPlayer(lambda _, masks: masks.argmax(1))


@pytest.mark.parametrize("text", ["3", "a:b:c", r"C:\runs\best one.pt", "runs/a.safetensors", ""])
def test_the_argument_arrives_as_it_was_written(text):
    assert (
        agents.load(f"{HERE}.Echo:{text}").text == agents.load(f"{HERE}.echo:{text}").text == text
    )
    name = PlayerName.parse(f"hard:{HERE}.echo:{text}")
    assert (name.inner.class_path, name.file) == (f"{HERE[3:]}.echo", "")
    assert name.recipe != PlayerName.parse(f"hard:{HERE}.echo:other").recipe


def test_a_plus_makes_a_pair_unless_it_is_part_of_a_files_name():
    def arguments(name):
        return [[*member.walk()][-1].class_argument for member in PlayerName.parse(name).members]

    assert arguments("py:m.f:a+py:m.f:b") == ["a", "b"]
    Path("1e+3.pt").touch()
    assert arguments("hard:py:m.f:1e+3.pt") == ["1e+3.pt"]
    assert arguments("py:m.f:1e+3.pt+greedy") == ["1e+3.pt", None]
    assert arguments("greedy+py:m.f:1e+3.pt") == [None, "1e+3.pt"]
    assert arguments("py:m.f:1e+3.pt+py:m.f:1e+3.pt") == ["1e+3.pt"] * 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (f"{HERE}.Echo", r"If it needs one, write py:.*Echo:ARG"),
        (f"{HERE}.plain:x", r"Cannot make .*plain\('x'\).*TypeError"),
        (f"{HERE}.from_file:gone.txt", "FileNotFoundError"),
        (f"sample:{HERE}.plain", "PolicyPlayer with logits="),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        agents.load(name)


def test_sample_draws_from_any_player_with_logits():
    Path("slope").write_text("0.1")
    views, name = Positions.deal("scopa", 9, seed=0).views(), f"{HERE}.from_file:slope"
    soft = np.exp(agents.load(name).move_logits(views))
    assert agents.load(f"sample:{name}").probabilities(views) == pytest.approx(soft)
    assert soft.max() < 1 == agents.load(name).probabilities(views).max()


def test_an_evaluation_asks_in_batches_and_notices_that_the_file_has_changed():
    Path("slope").write_text("1")
    players, _ = [f"{HERE}.from_file:slope", "greedy"], BATCHES.clear()
    agents.evaluate(players, deals=8, out="out", workers=1, progress=False)
    assert max(BATCHES) > 1
    before = code_of_player(players[0])
    Path("slope").write_text("-1")
    assert code_of_player(players[0]) != before
    with pytest.raises(InputError, match="from_file:slope"):
        agents.evaluate(players, deals=16, resume="out", progress=False)


@pytest.mark.slow
def test_a_player_without_batches_gets_its_argument_in_a_process_of_its_own():
    results = agents.evaluate([f"{HERE}.echo:a:b", "greedy"], deals=2, workers=1, progress=False)
    assert len(results["pairings"]) == 1
