"""Builds results.json from the journals. docs/reference/formats/results.md lists its keys."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from agents.evaluation.config import ANCHOR, EvaluateConfig
from agents.evaluation.duplicate import Outcomes, episodes_won, leads
from agents.evaluation.playing.entrants import Entrant
from agents.evaluation.playing.exploitability import labelled, lacks_exploitability
from agents.evaluation.playing.journal import Journal
from agents.evaluation.playing.pairings import Pairing, is_finished, sequential_test
from agents.evaluation.quick import summarise
from agents.evaluation.statistics.habits import rates_of
from agents.evaluation.statistics.intervals import (
    Numbers,
    SequentialTest,
    percentile_interval,
    resampled_ratios,
    weighted_interval,
)
from agents.evaluation.statistics.luck import less_luck
from agents.evaluation.statistics.rankings import (
    against_the_hardest,
    elo_ratings,
    hardest_mixture,
    shortest_circle,
)
from agents.evaluation.statistics.replies import reply_figures
from scopa_env import ENVIRONMENT_VERSION, InputError, __version__
from scopa_env.players import Levels, PlayerName

# With four seats, an exploitability in format 1 is that of one seat.
FORMAT = 2
Results = dict[str, Any]
# The settings that decide what is played. The others cannot change a result.
_DECISIVE = {"game", "rules", "seed", "players", "deals", "matches", "sequential", "alpha"}
# These settings are listed only where they are not at their defaults.
_DESIGN = {"against", "crossplay", "names", "benchmark", "agreement", "luck", "deviate"}


def _verdict(test: SequentialTest, a: str, b: str, match: bool) -> dict[str, Any]:
    """What a sequential test has shown. A match's interval is moved back to the share of wins."""
    low, high = test.interval()
    return {
        "alpha": test.alpha,
        "stronger": (a if low > 0 else b) if test.settled else None,
        "measure": "wins" if match else "margin",
        "interval": [low + 0.5, high + 0.5] if match else [low, high],
    }


def _figures(pairing: Pairing, outcomes: Outcomes, journal: Journal) -> dict[str, Any]:
    config = pairing.config
    labels, match = config.labels, config.matches is not None
    a, b = "+".join(labels[place] for place in pairing.team), labels[pairing.b]
    figures: dict[str, Any] = {"a": a, "b": b, "between": [pairing.a, pairing.b]}
    if pairing.partner is not None:
        figures["partner"] = pairing.partner
    figures |= summarise(outcomes, config.resolved_rules(), match, config.sequential)
    if replies := reply_figures(journal.replies()):
        figures["replies"] = replies
    if config.luck:
        figures["less_luck"] = less_luck(outcomes, journal.luck(), config.sequential)
    if config.sequential:
        figures["sequential"] = _verdict(sequential_test(config, outcomes), a, b, match)
    return figures


def is_usual_anchor(name: str) -> bool:
    """Whether this names the player that ratings count from, if it takes part."""
    with suppress(InputError):  # An object may be called anything.
        return PlayerName.parse(name).kind == ANCHOR
    return False


def _ratings(config: EvaluateConfig, wins: Mapping[tuple[int, int], Numbers]) -> dict[str, Any]:
    names, usual = config.labels, [*map(is_usual_anchor, config.entrants)]
    anchor = usual.index(True) if any(usual) else len(names) - 1
    ratings = [
        {"player": names[index], "index": index, "elo": elo, "elo_ci": interval}
        for index, (elo, interval) in elo_ratings(
            wins, len(names), anchor, config.sequential
        ).items()
    ]
    return {"anchor": names[anchor], "ratings": sorted(ratings, key=lambda rating: -rating["elo"])}


def gather(
    config: EvaluateConfig,
    players: list[dict[str, Any]],
    entrants: Sequence[Entrant],
    journals: Mapping[Pairing, Journal],
    failures: list[dict[str, str]],
    levels: Levels,
) -> Results:
    """The content of results.json, from whatever has been played so far.

    Args:
        config: The evaluation's settings.
        players: Each entrant's entry.
        entrants: The entrants themselves.
        journals: Each pairing's journal. A pairing with under two samples is left out.
        failures: The details of each failure.
        levels: What each bare level stood for.
    """
    figures, wins = {}, {}
    complete = not any(
        lacks_exploitability(entry, config) for entry in players[: len(config.players)]
    )
    seconds, timed = np.zeros((2, len(players)))
    for pairing, journal in journals.items():
        outcomes = journal.read()
        complete &= is_finished(pairing.config, outcomes)
        if len(outcomes) < 2:
            continue
        figures[pairing] = _figures(pairing, outcomes, journal)
        if pairing.partner is None:
            both = [pairing.a, pairing.b]
            wins[pairing.a, pairing.b] = episodes_won(outcomes)
            seconds[both] += np.nansum(outcomes["seconds"], axis=0, dtype=float)
            timed[both] += np.isfinite(outcomes["seconds"]).sum(axis=0)

    overall = _Overall(config, journals, figures)
    return {
        "format": FORMAT,
        "package": __version__,
        "environment": ENVIRONMENT_VERSION,
        "settings": config.model_dump(include=_DECISIVE)
        | config.model_dump(include=_DESIGN, exclude_defaults=True)
        | {"matches" if config.matches else "deals": config.samples},
        "players": [labelled(entry, config.deviate) for entry in players],
        "levels": levels,
        "complete": complete,
        "failures": failures,
        "pairings": list(figures.values()),
        **_ratings(config, wins),
        "nash": overall.nash([entrant.identity for entrant in entrants]),
        "circle": overall.circle(),
        "habits": overall.habits(),
        **({"crossplay": overall.crossplay()} if config.crossplay else {}),
        **({"benchmark" if config.suite else "means": overall.means()} if config.against else {}),
        "ms_per_move": [
            float(1000 * total / count) if count else None
            for total, count in zip(seconds, timed, strict=True)
        ],
    }


class _Overall:
    """The figures that span pairings. One that needs a pairing with no figures yet is left out."""

    def __init__(
        self,
        config: EvaluateConfig,
        journals: Mapping[Pairing, Journal],
        figures: Mapping[Pairing, Mapping[str, Any]],
    ) -> None:
        self._config, self._journals, self._figures = config, journals, figures
        self._players = range(len(config.players))
        self._references = range(len(config.players), len(config.entrants))
        # Each unmixed pairing from both sides, with the sign of its margin from that side.
        plain = [pairing for pairing in figures if pairing.partner is None]
        self._met = {(pairing.a, pairing.b): (pairing, 1) for pairing in plain}
        self._met |= {(pairing.b, pairing.a): (pairing, -1) for pairing in plain}

    def _who(self, index: int) -> dict[str, Any]:
        return {"player": self._config.labels[index], "index": index}

    def _points_and_deals(self, pairing: Pairing) -> tuple[Numbers, Numbers]:
        outcomes = self._journals[pairing].read()
        return leads(outcomes).sum(axis=1), outcomes["deals"].sum(axis=1)

    def _sum(self, terms: Iterable[tuple[Pairing, float]]) -> dict[str, Any]:
        """The weighted sum of some pairings' margins."""
        read = ((weight, *self._points_and_deals(pairing)) for pairing, weight in terms if weight)
        margin, interval = weighted_interval(read, self._config.sequential)
        return {"margin": margin, "margin_ci": interval}

    def _against(self, player: int, shares: Mapping[int, float]) -> dict[str, Any]:
        """A player's margin against a mixture of opponents. Against itself it scores zero."""
        met = (
            (*self._met[player, opponent], share)
            for opponent, share in shares.items()
            if opponent != player
        )
        return self._sum((pairing, sign * share) for pairing, sign, share in met)

    def _margin(self, a: int, b: int) -> float:
        if a == b:
            return 0.0
        pairing, sign = self._met[a, b]
        return float(sign * self._figures[pairing]["margin"])

    def nash(self, identities: Sequence[object]) -> dict[str, Any] | None:
        """The hardest mixture and each player's margin against it, or None if a pairing is missing.

        A player that was entered twice counts by its first entry, as the two differ only by luck.
        """
        rows, columns = (
            {place: next(n for n in group if identities[n] == identities[place]) for place in group}
            for group in (self._players, self._references or self._players)
        )
        mixed = sorted(set(columns.values()))
        if any(a != b and (a, b) not in self._met for a in rows.values() for b in mixed):
            return None
        margins = np.array([[self._margin(a, b) for b in mixed] for a in rows.values()])
        shares = dict(zip(mixed, hardest_mixture(margins).tolist(), strict=True))
        figures = {first: self._against(first, shares) for first in rows.values()}
        if len(mixed) > 1:
            # Other decks would give another mixture too, so each resample is solved again.
            resampled = self._resampled_averages(list(figures), mixed)
            for own, others in zip(figures.values(), resampled.T, strict=True):
                own["margin_ci"] = percentile_interval(own["margin"], others)
        averages = [self._who(player) | figures[first] for player, first in rows.items()]
        return {
            "mixture": [
                self._who(place) | {"share": shares[first] / [*columns.values()].count(first)}
                for place, first in columns.items()
                if shares[first]
            ],
            "averages": sorted(averages, key=lambda average: -round(average["margin"], 9)),
        }

    def _resampled_averages(self, rows: list[int], columns: list[int]) -> Numbers:
        """`[resamples, rows]`: the Nash averages under the bootstrap."""
        cells = [self._met.get((a, b)) for a in rows for b in columns]
        places = {cell[0]: None for cell in cells if cell}
        ratios = [*map(self._points_and_deals, places)]
        resampled = dict(
            zip(places, resampled_ratios(ratios, self._config.sequential).T, strict=True)
        )
        zeros = 0 * next(iter(resampled.values()))
        margins = np.stack([cell[1] * resampled[cell[0]] if cell else zeros for cell in cells], 1)
        return np.array([*map(against_the_hardest, margins.reshape(-1, len(rows), len(columns)))])

    def circle(self) -> list[str]:
        """The shortest cycle in which each player beats the next, with the interval above zero."""
        beats = np.zeros((len(self._config.entrants),) * 2, bool)
        for (a, b), (pairing, sign) in self._met.items():
            beats[a, b] = min(sign * end for end in self._figures[pairing]["margin_ci"]) > 0
        return [self._config.labels[index] for index in shortest_circle(beats)]

    def crossplay(self) -> list[dict[str, Any]]:
        """Against each reference: the mean margins of self-play and of cross-play."""
        size, found = len(self._players), []
        for reference in self._references:
            met = [pairing for pairing in self._figures if pairing.b == reference]
            if len(met) == size**2:
                alike = [(pairing, 1 / size) for pairing in met if pairing.partner is None]
                mixed = [
                    (pairing, 1 / size / (size - 1))
                    for pairing in met
                    if pairing.partner is not None
                ]
                less = [(pairing, -weight) for pairing, weight in mixed]
                sums = {"self_play": alike, "cross_play": mixed, "difference": alike + less}
                found.append(self._who(reference) | {k: self._sum(v) for k, v in sums.items()})
        return found

    def habits(self) -> list[dict[str, Any]]:
        """Each entrant's rates over the pairings in which it had no other partner."""
        sides: dict[int, list[tuple[Journal, int]]] = {}
        for (entrant, _), (pairing, sign) in sorted(self._met.items(), key=lambda item: item[0]):
            sides.setdefault(entrant, []).append((self._journals[pairing], int(sign < 0)))
        return [
            self._who(entrant)
            | rates_of(
                ((journal.read(), journal.habits(), side) for journal, side in played),
                self._config.sequential,
            )
            for entrant, played in sides.items()
        ]

    def means(self) -> list[dict[str, Any]]:
        """Each player's mean margin over all the references."""
        evenly = dict.fromkeys(self._references, 1 / len(self._references))
        return [
            self._who(player) | self._against(player, evenly)
            for player in self._players
            if all((player, reference) in self._met for reference in evenly)
        ]
