"""Version 0, the lean observation and the prompts must never change.

To record a new version, give it a new file, and run:
    python -m tests.scopa_env.engine.test_playthroughs
"""

import hashlib
import json

import numpy as np
import pytest

import scopa_env
from scopa_env.players.built_in import RandomPlayer
from tests import reference
from tests.helpers import SAMPLES


def playthrough(game, episode):
    games, player = scopa_env.batch(game, 1, seed=7, episode=episode), RandomPlayer(7)
    out, touches, rewards = games.reset(), [], []
    digests = {name: hashlib.sha256() for name in ("observation", "state", "features")}
    while not out.done[0]:
        moves = games.moves(features=1)
        seen = [
            [out.observation, out.action_mask],
            [games.state()],
            [moves.context, moves.features],
        ]
        for digest, arrays in zip(digests.values(), seen, strict=True):
            for array in arrays:
                digest.update(np.round(array * 997.0).astype("<i4").tobytes())
        touches.append(scopa_env.Card(player.act(games.views()[0])))
        out = games.step(touches[-1:])
        rewards.append(int(out.rewards[0, 0]))
    return {
        "touches": " ".join(map(str, touches)),
        "rewards": " ".join(map(str, rewards)),
        **{name: digest.hexdigest() for name, digest in digests.items()},
    }


def lean_playthrough(game, episode):
    """Every seat's lean observation and mask, at every step."""
    games = scopa_env.batch(game, 2, seed=7, episode=episode, observation="cards", history=True)
    player, out, digest = RandomPlayer(7), games.reset(), hashlib.sha256()
    first = "".join(map(str, out.observation[0, : scopa_env.CARDS_OBSERVATION.size]))
    while not out.done[0]:
        for seat in range(games.rules.seats):
            digest.update(b"".join(array.tobytes() for array in games.observe(seat).values()))
        out = games.step([player.act(view) for view in games.views()])
    return {"first": first, "observation": digest.hexdigest()}


def prompted_playthrough(game, episode):
    """Every prompt, in both languages. A match is played under house rules."""
    flags = [key for key, value in vars(scopa_env.Rules()).items() if value is False]
    left_out = {"scopa": ["quindici"], "scopone": ["quindici", "asso_scopa"]}
    rules = {key: key not in left_out.get(game, ["asso_piglia_tutto"]) for key in flags}
    rules |= {"target": 6} | ({"pack": range(5, 35)} if game == "scopa" else {})
    games = scopa_env.batch(
        game, 1, seed=7, episode=episode, rules=rules if episode == "match" else {}
    )
    player, out, prompts = RandomPlayer(7), games.reset(), []
    while not out.done[0]:
        position = games.position(0)
        prompts += [position.view(0).prompt("it"), position.view(1).prompt("en")]
        out = games.step_moves(player.choose_batch(games.views()))
    return {"some": prompts[20:23], "all": hashlib.sha256("".join(prompts).encode()).hexdigest()}


RECORDED = {
    "playthroughs_v0.json": playthrough,
    "playthroughs_cards_v1.json": lean_playthrough,
    "playthroughs_prompts_v1.json": prompted_playthrough,
}
CASES = [f"{game} {episode}" for game in scopa_env.GAMES for episode in ("deal", "match")]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_playthrough_is_unchanged(name, case):
    assert RECORDED[name](*case.split()) == json.loads((SAMPLES / name).read_bytes())[case]


def test_the_generator_is_splitmix64():
    assert [reference.splitmix(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


if __name__ == "__main__":
    for name, play in RECORDED.items():
        if not (SAMPLES / name).exists():
            recorded = {case: play(*case.split()) for case in CASES}
            (SAMPLES / name).write_text(json.dumps(recorded, indent=1) + "\n")
