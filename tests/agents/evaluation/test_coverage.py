"""Every interval in results.json holds the truth about 95 times in 100, whatever its key.

The truth is that of a population of real games, from which small evaluations are drawn.
"""

from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import agents
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.playing.journal import Journal
from agents.evaluation.playing.pairings import pairings_of, sequential_test
from agents.evaluation.reports.results import gather

pytestmark = pytest.mark.slow
STUDIES = 300
# With so many studies, an interval that is right falls below this once in 5,000 times.
LEAST = 0.90


class Drawn:
    """Stands for a journal that has only some of its samples."""

    def __init__(self, journal, rows):
        self._parts = [part()[rows] for part in (journal.read, journal.habits, journal.luck)]

    def read(self):
        return self._parts[0]

    def habits(self):
        return self._parts[1]

    def luck(self):
        return self._parts[2]


def intervals(results, place=()):
    """By its place, each figure that has an interval, and that interval."""
    if isinstance(results, list):
        for number, item in enumerate(results):
            name = item.get("index", number) if isinstance(item, dict) else number
            yield from intervals(item, (*place, name))
    elif isinstance(results, dict):
        for key, value in results.items():
            if key.endswith("_ci"):
                yield (*place, key), (results[key.removesuffix("_ci")], value)
            else:
                yield from intervals(value, (*place, key))


def coverage(settings, population, size, monkeypatch):
    for module in ("statistics.habits", "playing.journal", "playing.pairings"):
        monkeypatch.setattr(f"agents.evaluation.{module}.COUNTED_SAMPLES", population)
    config = EvaluateConfig.parse(settings | {"deals": population, "exploitability": False})
    everything = config.model_dump(exclude={"out", "progress"}) | {"sequential": False}
    truth = dict(intervals(agents.evaluate(**everything, out="all", progress=False)))
    journals = {
        pairing: Journal(Path("all"), pairing.stem, False, config.luck)
        for pairing in pairings_of(config)
    }
    entrants = [SimpleNamespace(identity=name) for name in config.entrants]
    generator, held = np.random.default_rng(0), defaultdict(list)
    for rows in generator.integers(population, size=(STUDIES, size)):
        if config.sequential:
            [journal] = journals.values()
            rows = rows[: sequential_test(config, journal.read()[rows]).size]
        drawn = {pairing: Drawn(journal, rows) for pairing, journal in journals.items()}
        results = gather(config, [{}] * len(entrants), entrants, drawn, [], {})
        for place, (_, (low, high)) in intervals(results):
            held[place].append(low - 1e-9 <= truth[place][0] <= high + 1e-9)
    assert held.keys() == truth.keys()
    return {place: np.mean(answers) for place, answers in held.items()}


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        # The first two are so close that either may seem the best.
        ({"players": ["expert", "medium", "greedy"]}, 100),
        ({"players": ["greedy", "easy"], "against": ["expert", "medium"], "game": "scopone"}, 100),
        ({"players": ["expert", "greedy"], "crossplay": True, "game": "scopone"}, 100),
        ({"players": ["expert", "random"], "luck": True, "game": "scopa_small"}, 300),
        ({"players": ["expert", "medium"], "sequential": True}, 2000),
    ],
    ids=["round robin", "references", "cross-play", "luck", "sequential"],
)
def test_every_interval_covers_the_truth(settings, size, monkeypatch):
    shares = coverage(settings, 4000, size, monkeypatch)
    assert {place: share for place, share in shares.items() if share < LEAST} == {}
    # Nor may they be needlessly wide, but for the price of stopping at any time.
    assert 0.94 < np.mean([*shares.values()]) < (1 if settings.get("sequential") else 0.975)
