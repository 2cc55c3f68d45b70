"""Results as tables of text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from agents.evaluation.config import JUDGE
from agents.evaluation.habits import RATES
from agents.evaluation.notes import exploitable, headline, notes
from agents.evaluation.results import Results

Rows = list[list[str]]
# With more pairings than this, the detail of each is left to the files.
MOST_IN_DETAIL = 15
_AS_SHARES = ("captures_passed_up", "agreement")


def columns(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Rows lined up, with the columns numbered in `left` flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place in left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def plus_minus(figures: Mapping[str, Any]) -> str:
    low, high = figures["margin_ci"]
    digits = 3 if 0 < high - low < 0.02 else 2
    return f"{figures['margin']:+.{digits}f} ±{(high - low) / 2:.{digits}f}"


def shares(figures: Mapping[str, Any]) -> list[str]:
    return [f"{figures[key]:.1%}" for key in ("wins", "ties", "losses")]


def milliseconds(value: float | None) -> str:
    if value is None:
        return "-"
    return np.format_float_positional(value, precision=2, fractional=False, trim="-")


def unmixed(results: Results) -> list[dict[str, Any]]:
    return [one for one in results["pairings"] if "partner" not in one]


def partnerships(results: Results, reference: int) -> dict[tuple[int, int], dict[str, Any]]:
    """The pairings against a reference, by the players in the side's first and second seat."""
    met = (one for one in results["pairings"] if one["between"][1] == reference)
    return {(one["between"][0], one.get("partner", one["between"][0])): one for one in met}


def nash_averages(results: Results) -> dict[int, str]:
    """Against a single reference they would only repeat the margins."""
    shown = results["nash"] and len(results["settings"].get("against", ())) != 1
    averages = results["nash"]["averages"] if shown else []
    return {
        average["index"]: "{:+z.2f} [{:+z.2f}, {:+z.2f}]".format(
            average["margin"], *average["margin_ci"]
        )
        for average in averages
    }


def nash_mixture(results: Results) -> str:
    shares = (f"{one['share']:.0%} {one['player']}" for one in results["nash"]["mixture"])
    return f"A Nash average is the points a deal against the hardest mixture: {', '.join(shares)}."


def _rate(habits: Mapping[str, Any], key: str) -> str:
    if key not in habits:
        return "-"
    rate, radius = habits[key], habits[f"{key}_ci"][1] - habits[key]
    return f"{rate:.1%} ±{100 * radius:.1f}" if key in _AS_SHARES else f"{rate:.2f} ±{radius:.2f}"


def habit_rows(results: Results) -> Rows:
    judge = results["settings"].get("agreement", JUDGE)
    keys = [key for key in RATES if judge or key != "agreement"]
    head = [f"agrees with {judge}" if key == "agreement" else key.replace("_", " ") for key in keys]
    rows = [[one["player"], *(_rate(one, key) for key in keys)] for one in results["habits"]]
    return [["player", *head], *rows]


def luck_rows(pairings: Sequence[Mapping[str, Any]]) -> Rows:
    rows = [["a", "b", "margin", "less luck", "share of the decks needed"]]
    for p in pairings:
        share = f"{p['less_luck']['share_of_decks']:.0%}"
        rows.append([p["a"], p["b"], plus_minus(p), plus_minus(p["less_luck"]), share])
    return rows


def _pairings(pairings: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    match = "matches" in pairings[0]
    count = "matches" if match else "deals"
    head = ["a", "b", count, "margin", "wins", "ties", "losses"]
    rows = [head + (["wins, 95%"] if match else ["leading", "dealing"])]
    for p in pairings:
        sides = [f"{p[side]['margin']:+.2f}" for side in ("leading", "dealing")]
        extra = ["{:.1%} to {:.1%}".format(*p["wins_ci"])] if match else sides
        rows.append([p["a"], p["b"], f"{p[count]:,}", plus_minus(p), *shares(p), *extra])
    yield "Points a deal, a's less b's, with 95% intervals:\n" + columns(rows, (0, 1))
    if "less_luck" in pairings[0]:
        yield f"The same less luck:\n{columns(luck_rows(pairings), (0, 1))}"
    if len(pairings) <= MOST_IN_DETAIL:
        rows = [["a", "b", *pairings[0]["categories"]]]
        rows += [[p["a"], p["b"], *map(plus_minus, p["categories"].values())] for p in pairings]
        yield "The same by category:\n" + columns(rows, (0, 1))


def _ratings(results: Results) -> str:
    nash = nash_averages(results)
    rows = [["player", "Elo", "95% interval", "ms a move", "Nash average" if nash else ""]]
    for rating in results["ratings"]:
        interval = "{:+z.0f} to {:+z.0f}".format(*rating["elo_ci"])
        interval = interval if any(rating["elo_ci"]) else "anchor"
        index, elo = rating["index"], f"{rating['elo']:+z.0f}"
        time = milliseconds(results["ms_per_move"][index])
        rows.append([rating["player"], elo, interval, time, nash.get(index, "")])
    return columns(rows) + (f"\n{nash_mixture(results)}" if nash else "")


def _crossplay(results: Results, figures: Mapping[str, Any]) -> str:
    cells, players = (
        partnerships(results, figures["index"]),
        range(len(results["settings"]["players"])),
    )
    rows = [["", "", *(str(partner + 1) for partner in players)]]
    for a in players:
        margins = (f"{cells[a, partner]['margin']:+.2f}" for partner in players)
        rows.append([str(a + 1), results["players"][a]["name"], *margins])
    return (
        f"Points a deal against {figures['player']}, of the row with the column as its partner:\n"
        f"{columns(rows, (1,))}\n{crossplay_sums(figures)}"
    )


def crossplay_sums(figures: Mapping[str, Any]) -> str:
    own, mixed, less = (plus_minus(figures[k]) for k in ("self_play", "cross_play", "difference"))
    return f"Self-play {own}, cross-play {mixed}. Self-play less cross-play: {less}."


def text_report(results: Results) -> str:
    parts = [headline(results)]
    if pairings := unmixed(results):
        parts += _pairings(pairings)
        parts.append(
            f"How each plays; scope and sevens are a deal:\n{columns(habit_rows(results))}"
        )
    if results["ratings"]:
        parts.append(_ratings(results))
    if len(results["settings"].get("against", ())) > 1 and results.get("means"):
        rows = [[mean["player"], plus_minus(mean)] for mean in results["means"]]
        parts.append(f"Points a deal, as a mean over the references:\n{columns(rows)}")
    parts += [_crossplay(results, figures) for figures in results.get("crossplay", ())]
    if players := exploitable(results):
        rows = [["player", "exploitability", ""]]
        rows += [
            [p["name"], f"{p['exploitability']:.4f}", p["exploitability_kind"]] for p in players
        ]
        parts.append("Points a deal that a best response gains:\n" + columns(rows, (0, 2)))
    return "\n\n".join([*parts, *notes(results)])
