"""Training on a real CUDA GPU. Without one, these tests are skipped."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from agents.networks.agent import read_agent
from agents.networks.inputs import Inputs
from agents.training.config import ALGORITHMS
from agents.training.devices import torch_settings
from agents.training.experience import Encoder, Experience
from agents.training.optimizer import Muon
from scopa_env import FEATURE_VERSIONS, Positions
from tests.agents.training.runs import OWN, stopped_after, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

DEVICE = torch.device("cuda")
GAMES = ("scopa", "scopone", "scopone_classico", "scopa_small", "scopa_tiny", "scopone_tiny")
ENCODED = ("context", "features", "hidden")
RUNS = [
    *({"algorithm": name} for name in (*ALGORITHMS, OWN)),
    {"algorithm": "mmd", "game": "scopa_tiny"},
    {"algorithm": "rollouts", "network": "sparse", "game": "scopone"},
    {"network": "sparse"},
    {"network": "history", "episode": "match", "rules": {"target": 3}},
    {"network": {"inputs": "plain"}, "ppo": {"optimizer": "adam"}, "opponent": ["past", "greedy"]},
]


def random_play(game, generator):
    """The unfinished games after each play of a match's first two deals."""
    games = Positions.deal(game, 200, generator, episode="match")
    for _ in range(2):
        while len(live := games[games.to_move >= 0]):
            yield live
            games = games.play(generator.integers(games.move_counts.clip(1)))
        games = games.next_deal()


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("version", FEATURE_VERSIONS)
def test_the_gpu_encodes_what_the_cpu_does(version, game):
    pytest.importorskip("numba_cuda")
    encoder, generator = Encoder.for_device(version, DEVICE, 1), np.random.default_rng(0)
    assert type(encoder) is not Encoder
    encoder.inputs.update(ENCODED)

    def check(batch):
        expected = Inputs(batch.games, version)
        for name in ENCODED:
            found = batch.input(name).cpu().numpy()
            np.testing.assert_allclose(found, expected[name], rtol=0, atol=1e-6, err_msg=name)

    steps = []
    for games in random_play(game, generator):
        check(encoder.in_play(games, columns := {}, generator))
        steps.append(Experience(games, columns))
    data = Experience.joined(steps)
    minibatch = data.take(generator.permutation(len(data))[:1000])
    check(encoder.decisions(minibatch))
    encoder.start_iteration()  # The rows are no longer in the buffer.
    check(encoder.decisions(minibatch))


def test_muon_makes_the_steps_that_it_makes_on_the_cpu():
    shapes, results = [(96, 96), (96, 96), (96, 500), (500, 64)], []
    for device in (torch.device("cpu"), DEVICE):
        weights = [torch.zeros(shape, device=device) for shape in shapes]
        muon, generator = Muon(weights), torch.Generator().manual_seed(0)
        with torch_settings(1, device):
            for _ in range(3):
                for weight in weights:
                    weight.grad = torch.randn(weight.shape, generator=generator).to(device)
                muon.step()
        results.append([weight.cpu() for weight in weights])
    for expected, found in zip(*results, strict=True):
        assert (found - expected).norm() < 0.06 * expected.norm()


@pytest.mark.parametrize("settings", RUNS, ids=str)
def test_it_trains_exports_and_resumes(settings):
    deals = 300 if settings.get("algorithm") == OWN else 64
    settings = settings | {"deals": deals, "device": DEVICE.type}
    stopped_after(1, **settings, out="run")
    shutil.copytree("run", "moved")
    assert train(**settings, out="run").deals >= deals
    assert read_agent(Path("run")).origin["device"] == DEVICE.type
    assert train(**settings | {"device": "cpu"}, out="moved").deals >= deals
