"""Results as text for a terminal, and as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from agents.evaluation.results import Results
from agents.exact.size import Size, TooLarge
from agents.exact.strategies import ONE_SEAT_ONLY, what_was_measured
from scopa_env import SMALL_GAMES, Rules
from scopa_env.internal import resolve_rules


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


def _rules(results: Results) -> Rules:
    return resolve_rules(results["settings"]["game"], results["settings"]["rules"])


def headline(results: Results) -> str:
    settings, rules = results["settings"], _rules(results)
    unit = f"seeds of matches to {rules.target}" if settings["matches"] else "decks"
    count = f"{'up to ' * settings['sequential']}{settings['matches'] or settings['deals']:,}"
    seed = settings["seed"]
    return f"{rules}: {count} {unit}, each played twice with the sides swapped; seed {seed}"


def notes(results: Results) -> Iterator[str]:
    """What a reader must know beyond the tables."""
    if not results["complete"]:
        yield "This evaluation is unfinished: some figures rest on fewer samples, or are missing."
    for pairing in results["pairings"]:
        if test := pairing.get("sequential"):
            verdict = f"{test['stronger']} is stronger" if test["stronger"] else "Not settled"
            low, high = test["interval"]
            yield (
                f"{verdict} after {pairing.get('matches', pairing['deals']):,} samples, at an "
                f"error rate of {test['alpha']:.3g}. Cite [{low:+.3f}, {high:+.3f}] for the "
                f"{test['measure']}: only that interval allows for stopping early."
            )
    if results["ratings"] and results["anchor"].strip().lower() != "greedy":
        yield f"Ratings count from {results['anchor']}. Add greedy for the usual scale."
    yield from _notes_on_exploitability(results)


def exploitable(results: Results) -> list[dict[str, Any]]:
    """The players whose exploitability is known, the safest first."""
    known = [player for player in results["players"] if "exploitability" in player]
    return sorted(known, key=lambda player: player["exploitability"])


def kind_of_figure(player: Mapping[str, Any]) -> str:
    return "exact" if player["exploitability_is_exact"] else "of one draw"


def _notes_on_exploitability(results: Results) -> Iterator[str]:
    rules, players = _rules(results), exploitable(results)
    yield from (
        what_was_measured(one["name"]) for one in players if not one["exploitability_is_exact"]
    )
    if players and rules.seats > 2:
        yield ONE_SEAT_ONLY
    if rules.game in SMALL_GAMES and not (size := Size.of(rules)).fits:
        yield str(TooLarge(rules, size))
    refusals = (one.get("exploitability_refused") for one in results["players"])
    yield from dict.fromkeys(filter(None, refusals))


def text_report(results: Results) -> str:
    parts = [headline(results)]
    if pairings := results["pairings"]:
        match = "matches" in pairings[0]
        count = "matches" if match else "deals"
        head = ["a", "b", count, "margin", "wins", "ties", "losses"]
        rows = [head + (["wins, 95%"] if match else ["leading", "dealing"])]
        for p in pairings:
            sides = [f"{p[side]['margin']:+.2f}" for side in ("leading", "dealing")]
            extra = ["{:.1%} to {:.1%}".format(*p["wins_ci"])] if match else sides
            rows.append([p["a"], p["b"], f"{p[count]:,}", plus_minus(p), *shares(p), *extra])
        parts.append("Points a deal, a's less b's, with 95% intervals:\n" + columns(rows, (0, 1)))
        rows = [["a", "b", *pairings[0]["categories"]]]
        rows += [[p["a"], p["b"], *map(plus_minus, p["categories"].values())] for p in pairings]
        parts.append("The same by category:\n" + columns(rows, (0, 1)))
    if results["ratings"]:
        rows = [["player", "Elo", "95% interval", "ms a move"]]
        for rating in results["ratings"]:
            interval = "{:+.0f} to {:+.0f}".format(*rating["elo_ci"])
            interval = interval if any(rating["elo_ci"]) else "anchor"
            time = milliseconds(results["ms_per_move"][rating["index"]])
            rows.append([rating["player"], f"{rating['elo']:+.0f}", interval, time])
        parts.append(columns(rows))
    if players := exploitable(results):
        rows = [["player", "exploitability", ""]]
        rows += [[p["name"], f"{p['exploitability']:.4f}", kind_of_figure(p)] for p in players]
        parts.append("Points a deal that a best response gains:\n" + columns(rows, (0, 2)))
    return "\n\n".join([*parts, *notes(results)])


def _flat(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flat(value, prefix if key == "categories" else f"{prefix}{key}_")
        elif isinstance(value, list):
            stem = prefix + key.removesuffix("_ci")
            yield from zip((f"{stem}_low", f"{stem}_high"), value, strict=True)
        elif isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@"):
            # A spreadsheet would run this name as a formula.
            yield prefix + key, f"'{value}"
        else:
            yield prefix + key, value


def csv_table(results: Results) -> str:
    """One row for each pairing, with the nested figures spread into columns."""
    rows = [
        dict(_flat({key: value for key, value in pairing.items() if key != "between"}))
        for pairing in results["pairings"]
    ]
    if exploitable(results):
        for row, pairing in zip(rows, results["pairings"], strict=True):
            for side, index in zip("ab", pairing["between"], strict=True):
                for key in ("exploitability", "exploitability_is_exact"):
                    row[f"{side}_{key}"] = results["players"][index].get(key)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else ["a", "b", "deals", "margin"])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
