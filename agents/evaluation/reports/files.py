"""The results as results.csv, and as report.html: one page that needs no other file."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from agents.evaluation.reports import tables
from agents.evaluation.reports.results import Results
from agents.runtime.markup import csv_text, render_page


def _flat(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested figures as columns. An interval becomes two, which end in _low and _high."""
    for key, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flat(value, prefix if key == "categories" else f"{prefix}{key}_")
        elif isinstance(value, list):
            stem = prefix + key.removesuffix("_ci")
            yield from zip((f"{stem}_low", f"{stem}_high"), value, strict=True)
        else:
            yield prefix + key, value


def csv_table(results: Results) -> str:
    """The content of results.csv: a row for each pairing."""
    rows = [
        dict(
            _flat(
                {key: value for key, value in pairing.items() if key not in ("between", "partner")}
            )
        )
        for pairing in results["pairings"]
    ]
    if results["settings"].get("crossplay"):
        for row, pairing in zip(rows, results["pairings"], strict=True):
            places = pairing["between"][0], pairing.get("partner", pairing["between"][0])
            row["a_first"], row["a_second"] = (
                results["players"][place]["name"] for place in places
            )
    if known := tables.exploitable(results):
        has_bounds = any("exploitability_bounds" in player for player in known)
        for row, pairing in zip(rows, results["pairings"], strict=True):
            for side, index in zip("ab", pairing["between"], strict=True):
                entry = {} if side == "a" and "partner" in pairing else results["players"][index]
                for key in ("exploitability", "exploitability_is_exact", "exploitability_kind"):
                    row[f"{side}_{key}"] = entry.get(key)
                if has_bounds:
                    lower, _ = entry.get("exploitability_bounds", (None, None))
                    row[f"{side}_exploitability_lower"] = lower
            row["deviate"] = known[0]["deviate"]
    head = [*dict.fromkeys(key for row in rows for key in row)] or ["a", "b", "deals", "margin"]
    return csv_text([head, *(map(row.get, head) for row in rows)])


@dataclass(frozen=True)
class _Axis:
    """A chart's axis, which holds zero and ends on round ticks."""

    ticks: list[float]

    @classmethod
    def around(cls, values: Iterable[float], least: float) -> Self:
        """An axis that holds these values, with ticks fit for a span of at least `least`."""
        values = [0.0, *values]
        low, high = min(values), max(values)
        rough = max(high - low, least) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        return cls([round(n * step, 10) for n in range(first, max(last, first + 1) + 1)])

    def percent(self, value: float) -> float:
        """How far along the axis a value lies."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def _from_the_other_side(pairing: Mapping[str, Any]) -> dict[str, Any]:
    low, high = pairing["margin_ci"]
    replies = {"b" if side == "a" else "a": own for side, own in pairing.get("replies", {}).items()}
    margin = {"margin": 0 - pairing["margin"], "margin_ci": [-high, -low]}
    return margin | {"wins": pairing["losses"], "replies": replies}


def html_report(results: Results) -> str:
    """The content of report.html."""
    pairings, ratings = tables.unmixed(results), results["ratings"]
    cells = {}
    for pairing in pairings:
        a, b = pairing["between"]
        cells[a, b], cells[b, a] = pairing, _from_the_other_side(pairing)
    order = [rating["index"] for rating in ratings]
    order += [index for index in range(len(results["players"])) if index not in order]
    entered = len(results["settings"]["players"])
    rows = [index for index in order if index < entered]
    categories = [figures for pairing in pairings for figures in pairing["categories"].values()]
    return render_page(
        "agents.evaluation.reports",
        "report.html",
        **results,
        tables=tables,
        results=results,
        unmixed=pairings,
        rows=rows,
        columns=[index for index in order if index >= entered] or rows,
        cells=cells,
        elo_axis=_Axis.around((end for rating in ratings for end in rating["elo_ci"]), 10),
        exact_axis=_Axis.around(
            (player["exploitability"] for player in tables.exploitable(results)), 0.1
        ),
        category_axis=_Axis.around(
            (end for figures in categories for end in figures["margin_ci"]), 0.1
        ),
    )
