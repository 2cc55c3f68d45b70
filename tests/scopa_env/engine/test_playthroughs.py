"""Version 0 must never change.

To record a new version: python -m tests.scopa_env.engine.test_playthroughs
"""

import hashlib
import json

import numpy as np
import pytest

import scopa_env
from scopa_env.players.built_in import RandomPlayer
from tests import reference
from tests.helpers import SAMPLES

PATH = SAMPLES / "playthroughs_v0.json"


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


CASES = [f"{game} {episode}" for game in scopa_env.GAMES for episode in ("deal", "match")]


@pytest.mark.parametrize("case", CASES)
def test_a_recorded_playthrough_is_unchanged(case):
    assert playthrough(*case.split()) == json.loads(PATH.read_text())[case]


def test_the_generator_is_splitmix64():
    assert [reference.splitmix(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


if __name__ == "__main__":
    PATH.write_text(
        json.dumps({case: playthrough(*case.split()) for case in CASES}, indent=1) + "\n"
    )
