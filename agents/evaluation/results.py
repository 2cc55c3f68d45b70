"""The content of results.json."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.evaluation.config import ANCHOR, EvaluateConfig
from agents.evaluation.design import Pairing
from agents.evaluation.duplicate import Outcomes
from agents.evaluation.entrants import Entrant
from agents.evaluation.exploitability import labelled, lacks_exploitability
from agents.evaluation.journal import Journal
from agents.evaluation.luck import less_luck
from agents.evaluation.overall import Overall
from agents.evaluation.ratings import rate
from agents.evaluation.statistics import Numbers, SequentialTest
from agents.evaluation.summary import advantage, episodes_won, summarise
from scopa_env import ENVIRONMENT_VERSION, __version__
from scopa_env.players import Levels

FORMAT = 1
Results = dict[str, Any]
# The settings that decide what is played. The others cannot change a result.
DECISIVE = {"game", "rules", "seed", "players", "deals", "matches", "sequential", "alpha"}
# These are listed where they are not at their defaults.
_DESIGN = {"against", "crossplay", "names", "benchmark", "agreement", "luck"}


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


def _figures(pairing: Pairing, outcomes: Outcomes, luck: Numbers) -> dict[str, Any]:
    config = pairing.config
    labels, match = config.labels, config.matches is not None
    a, b = "+".join(labels[place] for place in pairing.team), labels[pairing.b]
    figures: dict[str, Any] = {"a": a, "b": b, "between": [pairing.a, pairing.b]}
    if pairing.partner is not None:
        figures["partner"] = pairing.partner
    figures |= summarise(outcomes, config.resolved_rules(), match, config.sequential)
    if config.luck:
        figures["less_luck"] = less_luck(outcomes, luck, config.sequential)
    if config.sequential:
        figures["sequential"] = _verdict(sequential_test(config, outcomes), a, b, match)
    return figures


def _ratings(config: EvaluateConfig, wins: Mapping[tuple[int, int], Numbers]) -> dict[str, Any]:
    names, plain = config.labels, [name.strip().lower() for name in config.entrants]
    anchor = plain.index(ANCHOR) if ANCHOR in plain else len(names) - 1
    ratings = [
        {"player": names[index], "index": index, "elo": elo, "elo_ci": interval}
        for index, (elo, interval) in rate(wins, len(names), anchor, config.sequential).items()
    ]
    return {"anchor": names[anchor], "ratings": sorted(ratings, key=lambda one: -one["elo"])}


def gather(
    config: EvaluateConfig,
    players: list[dict[str, Any]],
    entrants: Sequence[Entrant],
    journals: Mapping[Pairing, Journal],
    failures: list[dict[str, str]],
    levels: Levels,
) -> Results:
    figures, wins = {}, {}
    complete = not any(lacks_exploitability(one, config) for one in players[: len(config.players)])
    seconds, timed = np.zeros((2, len(players)))
    for pairing, journal in journals.items():
        outcomes = journal.read()
        complete &= is_finished(pairing.config, outcomes)
        if len(outcomes) < 2:
            continue
        figures[pairing] = _figures(pairing, outcomes, journal.luck())
        if pairing.partner is None:
            both = [pairing.a, pairing.b]
            wins[pairing.a, pairing.b] = episodes_won(outcomes)
            seconds[both] += np.nansum(outcomes["seconds"], axis=0, dtype=float)
            timed[both] += np.isfinite(outcomes["seconds"]).sum(axis=0)

    overall = Overall(config, journals, figures)
    return {
        "format": FORMAT,
        "package": __version__,
        "environment": ENVIRONMENT_VERSION,
        "settings": config.model_dump(include=DECISIVE)
        | config.model_dump(include=_DESIGN, exclude_defaults=True)
        | {"matches" if config.matches else "deals": config.samples},
        "players": [*map(labelled, players)],
        "levels": levels,
        "complete": complete,
        "failures": failures,
        "pairings": list(figures.values()),
        **_ratings(config, wins),
        "nash": overall.nash([one.identity for one in entrants]),
        "circle": overall.circle(),
        "habits": overall.habits(),
        **({"crossplay": overall.crossplay()} if config.crossplay else {}),
        **({"benchmark" if config.suite else "means": overall.means()} if config.against else {}),
        "ms_per_move": [
            float(1000 * total / count) if count else None
            for total, count in zip(seconds, timed, strict=True)
        ],
    }
