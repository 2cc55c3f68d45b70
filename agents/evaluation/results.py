"""The content of results.json."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes
from agents.evaluation.exploitability import lacks_exploitability
from agents.evaluation.journal import Journal
from agents.evaluation.ratings import rate
from agents.evaluation.statistics import SequentialTest
from agents.evaluation.summary import advantage, episodes_won, summarise
from scopa_env import __version__
from scopa_env.internal import VERSION

FORMAT = 1
Results = dict[str, Any]
# The settings that decide what is played. The others cannot change a result.
DECISIVE = {"game", "rules", "seed", "players", "deals", "matches", "sequential", "alpha"}


def sequential_test(config: EvaluateConfig, outcomes: Outcomes) -> SequentialTest:
    """The test after these outcomes. Outside the sequential mode it never settles."""
    test = SequentialTest(config.alpha)
    if config.sequential:
        test.add(advantage(outcomes, config.matches is not None))
    return test


def is_finished(config: EvaluateConfig, outcomes: Outcomes) -> bool:
    return len(outcomes) >= config.samples or sequential_test(config, outcomes).settled


def _verdict(test: SequentialTest, a: str, b: str, match: bool) -> dict[str, Any]:
    low, high = test.interval()
    return {
        "alpha": test.alpha,
        "stronger": (a if low > 0 else b) if test.settled else None,
        "measure": "wins" if match else "margin",
        "interval": [low + 0.5, high + 0.5] if match else [low, high],
    }


def gather(
    config: EvaluateConfig,
    players: list[dict[str, Any]],
    levels: dict[str, str],
    journals: Mapping[tuple[int, int], Journal],
    failures: list[dict[str, str]],
) -> Results:
    names, match = config.players, config.matches is not None
    pairings, wins = [], {}
    complete = not config.wants_exploitability or not any(map(lacks_exploitability, players))
    seconds, timed = np.zeros(len(names)), np.zeros(len(names))
    for (a, b), journal in journals.items():
        outcomes = journal.read()
        complete &= is_finished(config, outcomes)
        if len(outcomes) < 2:
            continue
        figures = summarise(outcomes, config.resolved_rules(), match)
        if config.sequential:
            test = sequential_test(config, outcomes)
            figures["sequential"] = _verdict(test, names[a], names[b], match)
        pairings.append({"a": names[a], "b": names[b], "between": [a, b], **figures})
        wins[a, b] = episodes_won(outcomes)
        seconds[[a, b]] += np.nansum(outcomes["seconds"], axis=0, dtype=float)
        timed[[a, b]] += np.isfinite(outcomes["seconds"]).sum(axis=0)

    plain = [name.strip().lower() for name in names]
    anchor = plain.index("greedy") if "greedy" in plain else len(names) - 1
    ratings = [
        {"player": names[index], "index": index, "elo": elo, "elo_ci": interval}
        for index, (elo, interval) in rate(wins, len(names), anchor).items()
    ]
    return {
        "format": FORMAT,
        "package": __version__,
        "environment": VERSION,
        "settings": config.model_dump(include=DECISIVE)
        | {"matches" if match else "deals": config.samples},
        "players": players,
        "levels": levels,
        "complete": complete,
        "failures": failures,
        "pairings": pairings,
        "anchor": names[anchor],
        "ratings": sorted(ratings, key=lambda rating: -rating["elo"]),
        "ms_per_move": [
            float(1000 * total / count) if count else None
            for total, count in zip(seconds, timed, strict=True)
        ],
    }
