"""The results as text: tables, the notes that go with them, and a benchmark's line to cite."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from agents.evaluation.config import ANCHOR, JUDGE
from agents.evaluation.playing.exploitability import UPPER_BOUND
from agents.evaluation.reports.results import Results, is_usual_anchor
from agents.evaluation.statistics.habits import RATES
from agents.exact.strategies import what_was_measured
from agents.exact.tree import Size, TooLarge
from agents.runtime.markup import DisplayedDict, html_table, html_text
from scopa_env import SMALL_GAMES, InputError, Rules, resolve_rules
from scopa_env.players import Levels, PlayerName

Rows = list[list[str]]
# With more pairings than this, the detail of each is left to the files.
MOST_IN_DETAIL = 15
_AS_SHARES = ("captures_passed_up", "agreement")
_MARGINS = "Points a deal, a's less b's, with 95% intervals:"
_MEANS = "Points a deal, as a mean over the references:"
DEVIATORS = {"side": "a side", "seat": "one seat"}


def columns(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Rows as aligned text. The columns numbered in `left` are flush left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place in left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def plus_minus(figures: Mapping[str, Any]) -> str:
    """A "margin" with half the width of its "margin_ci", as in "+1.25 ±0.03"."""
    low, high = figures["margin_ci"]
    digits = 3 if 0 < high - low < 0.02 else 2
    return f"{figures['margin']:+.{digits}f} ±{(high - low) / 2:.{digits}f}"


def shares(figures: Mapping[str, Any]) -> list[str]:
    """A pairing's wins, ties and losses as percentages."""
    return [f"{figures[key]:.1%}" for key in ("wins", "ties", "losses")]


def milliseconds(value: float | None) -> str:
    """A time to two significant digits, or a dash if there is none."""
    if value is None:
        return "-"
    return np.format_float_positional(value, precision=2, fractional=False, trim="-")


def unmixed(results: Results) -> list[dict[str, Any]]:
    """The pairings without cross-play's mixed pairs."""
    return [pairing for pairing in results["pairings"] if "partner" not in pairing]


def partnerships(results: Results, reference: int) -> dict[tuple[int, int], dict[str, Any]]:
    """The pairings against a reference, by the players in the side's first and second seat."""
    met = (pairing for pairing in results["pairings"] if pairing["between"][1] == reference)
    return {
        (pairing["between"][0], pairing.get("partner", pairing["between"][0])): pairing
        for pairing in met
    }


def nash_averages(results: Results) -> dict[int, str]:
    """Each player's as text, by its place. With one reference they would repeat the margins."""
    shown = results["nash"] and len(results["settings"].get("against", ())) != 1
    averages = results["nash"]["averages"] if shown else []
    return {
        average["index"]: "{:+z.2f} [{:+z.2f}, {:+z.2f}]".format(
            average["margin"], *average["margin_ci"]
        )
        for average in averages
    }


def nash_mixture(results: Results) -> str:
    """A sentence that names the hardest mixture."""
    shares = (f"{member['share']:.0%} {member['player']}" for member in results["nash"]["mixture"])
    return f"A Nash average is the points a deal against the hardest mixture: {', '.join(shares)}."


def _rate(habits: Mapping[str, Any], key: str) -> str:
    if key not in habits:
        return "-"
    rate, radius = habits[key], habits[f"{key}_ci"][1] - habits[key]
    return f"{rate:.1%} ±{100 * radius:.1f}" if key in _AS_SHARES else f"{rate:.2f} ±{radius:.2f}"


def habit_rows(results: Results) -> Rows:
    """The table of how each player plays, with its heading as the first row."""
    judge = results["settings"].get("agreement", JUDGE)
    keys = [key for key in RATES if judge or key != "agreement"]
    head = [f"agrees with {judge}" if key == "agreement" else key.replace("_", " ") for key in keys]
    rows = [
        [habits["player"], *(_rate(habits, key) for key in keys)] for habits in results["habits"]
    ]
    return [["player", *head], *rows]


def luck_rows(pairings: Sequence[Mapping[str, Any]]) -> Rows:
    """The table of margins with and without luck, with its heading as the first row."""
    rows = [["a", "b", "margin", "less luck", "share of the decks needed"]]
    for pairing in pairings:
        share = f"{pairing['less_luck']['share_of_decks']:.0%}"
        rows.append(
            [
                pairing["a"],
                pairing["b"],
                plus_minus(pairing),
                plus_minus(pairing["less_luck"]),
                share,
            ]
        )
    return rows


def illegal_replies(pairing: Mapping[str, Any], side: str) -> str:
    """The share of a side's replies that were illegal, or "" if it is no `TextPlayer`."""
    own = pairing.get("replies", {}).get(side)
    return f"{own['illegal_share']:.1%}" if own else ""


def _notes_on_replies(results: Results) -> Iterator[str]:
    totals: dict[str, Counter[str]] = {}
    for pairing in results["pairings"]:
        for side, own in pairing.get("replies", {}).items():
            totals.setdefault(pairing[side], Counter()).update(own)
    for name, own in totals.items():
        if own["illegal"]:
            yield (
                f"Of {name}'s {own['given']:,} replies, {own['illegal']:,} were illegal "
                f"({own['illegal'] / own['given']:.1%}). In the end, {own['random_moves']:,} "
                f"of its {own['given'] - own['illegal'] + own['random_moves']:,} choices were left "
                "to a random move."
            )


def _pairing_rows(pairings: Sequence[Mapping[str, Any]]) -> Rows:
    match = "matches" in pairings[0]
    count = "matches" if match else "deals"
    head = ["a", "b", "matches" if match else "decks", "margin", "wins", "ties", "losses"]
    rows = [head + (["wins, 95%"] if match else ["leading", "dealing"])]
    for pairing in pairings:
        sides = [f"{pairing[side]['margin']:+.2f}" for side in ("leading", "dealing")]
        extra = ["{:.1%} to {:.1%}".format(*pairing["wins_ci"])] if match else sides
        rows.append(
            [
                pairing["a"],
                pairing["b"],
                f"{pairing[count]:,}",
                plus_minus(pairing),
                *shares(pairing),
                *extra,
            ]
        )
    for side in "ba":
        if any(shown := [illegal_replies(pairing, side) for pairing in pairings]):
            for row, cell in zip(rows, [f"{side}'s illegal replies", *shown], strict=True):
                row.insert(head.index("margin") + 1, cell or "-")
    return rows


def _pairings(pairings: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    yield f"{_MARGINS}\n{columns(_pairing_rows(pairings), (0, 1))}"
    if "less_luck" in pairings[0]:
        yield f"The same less luck:\n{columns(luck_rows(pairings), (0, 1))}"
    if len(pairings) <= MOST_IN_DETAIL:
        rows = [["a", "b", *pairings[0]["categories"]]]
        rows += [
            [pairing["a"], pairing["b"], *map(plus_minus, pairing["categories"].values())]
            for pairing in pairings
        ]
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
    """Two sentences on self-play and cross-play against one reference."""
    own, mixed, less = (plus_minus(figures[k]) for k in ("self_play", "cross_play", "difference"))
    return f"Self-play {own}, cross-play {mixed}. Self-play less cross-play: {less}."


def text_report(results: Results) -> str:
    """All that an evaluation prints: its headline, its tables and its notes."""
    parts = [headline(results)]
    if pairings := unmixed(results):
        parts += _pairings(pairings)
        parts.append(
            f"How each plays, with scope and sevens per deal:\n{columns(habit_rows(results))}"
        )
    if results["ratings"]:
        parts.append(_ratings(results))
    if means := _mean_rows(results):
        parts.append(f"{_MEANS}\n{columns(means)}")
    parts += [_crossplay(results, figures) for figures in results.get("crossplay", ())]
    if exploitable(results):
        parts.append(f"{gains(results)}:\n{columns(_exploitability_rows(results), (0, 2))}")
    return "\n\n".join([*parts, *notes(results)])


class DisplayedResults(DisplayedDict):
    """An evaluation's results, which a notebook shows as the main tables of `text_report`."""

    def _repr_html_(self) -> str:
        parts = [html_text(f"{headline(self)}.")]
        if pairings := unmixed(self):
            parts += [html_text(_MARGINS), html_table(_pairing_rows(pairings), names=2)]
            if "less_luck" in pairings[0]:
                parts.append(html_table(luck_rows(pairings), names=2))
        if means := _mean_rows(self):
            parts += [html_text(_MEANS), html_table([["player", "margin"], *means])]
        for figures in self.get("crossplay", ()):
            parts.append(html_text(f"Against {figures['player']}: {crossplay_sums(figures)}"))
        if exploitable(self):
            parts += [html_text(f"{gains(self)}:"), html_table(_exploitability_rows(self))]
        remarks = notes(self | {"ratings": []})  # The ratings are not shown.
        return "".join([*parts, html_text(*remarks, *self.get("citations", ()))])


def _mean_rows(results: Results) -> Rows:
    """Each player's mean margin. With one reference they would repeat the margins."""
    several = len(results["settings"].get("against", ())) > 1
    return [[mean["player"], plus_minus(mean)] for mean in results.get("means", ()) if several]


def gains(results: Results) -> str:
    """What the table of exploitability holds, as a caption without its last stop."""
    if _rules(results).seats == 2:
        return "Points a deal that a best response gains"
    if exploitable(results)[0]["deviate"] == "seat":
        return "Points a deal that one seat's best response gains, while its partner plays on"
    return "Points a deal that a side's best response gains, with both partners deviating"


def figure_of(entry: Mapping[str, Any], digits: int = 4) -> str:
    """An exploitability as text, or its two bounds if time ran out."""
    ends = entry.get("exploitability_bounds", [entry["exploitability"]])
    return " to ".join(f"{end:.{digits}f}" for end in ends)


def kind_of(entry: Mapping[str, Any]) -> str:
    """What a table says beside `figure_of`."""
    return "bounds" if "exploitability_bounds" in entry else str(entry["exploitability_kind"])


def _exploitability_rows(results: Results) -> Rows:
    rows = [[player["name"], figure_of(player), kind_of(player)] for player in exploitable(results)]
    return [["player", "exploitability", ""], *rows]


def _rules(results: Results) -> Rules:
    return resolve_rules(results["settings"]["game"], results["settings"]["rules"])


def headline(results: Results) -> str:
    """One line on what was played."""
    settings, rules = results["settings"], _rules(results)
    unit = f"seeds of matches to {rules.target}" if settings["matches"] else "decks"
    at_most = settings["sequential"] or "benchmark" in settings
    count = f"{'up to ' * at_most}{settings['matches'] or settings['deals']:,}"
    seed = settings["seed"]
    return f"{rules}: {count} {unit}, each played twice with the sides swapped; seed {seed}"


def notes(results: Results) -> Iterator[str]:
    """What a reader must know beyond the tables, a paragraph at a time."""
    if not results["complete"]:
        yield "This evaluation is unfinished: some figures rest on fewer samples, or are missing."
    for pairing in results["pairings"]:
        if test := pairing.get("sequential"):
            verdict = f"{test['stronger']} is stronger" if test["stronger"] else "Not settled"
            low, high = test["interval"]
            yield (
                f"{verdict} after {pairing.get('matches', pairing['deals']):,} samples, at an "
                f"error rate of {test['alpha']:.3g}, with the {test['measure']} in "
                f"[{low:+.3f}, {high:+.3f}]. Every interval here allows for stopping early."
            )
    if levels := results.get("levels"):
        yield f"Levels: {', '.join(f'{bare} is {level}' for bare, level in levels.items())}."
    entered = (player.get("player", player["name"]) for player in results["players"])
    if results["ratings"] and not any(map(is_usual_anchor, entered)):
        yield f"Ratings count from {results['anchor']}. Add {ANCHOR} for the usual scale."
    if circle := results["circle"]:
        yield (
            f"Results go in a circle: {circle[0]} beats "
            f"{', which beats '.join([*circle[1:], circle[0]])}, each with its interval above "
            "zero. No rating can show that, so read the Nash averages."
        )
    yield from _notes_on_replies(results)
    yield from _notes_on_exploitability(results)


def exploitable(results: Results) -> list[dict[str, Any]]:
    """The players whose exploitability is known, the safest first."""
    known = [player for player in results["players"] if "exploitability" in player]
    return sorted(known, key=lambda player: player["exploitability"])


def _notes_on_exploitability(results: Results) -> Iterator[str]:
    rules, players = _rules(results), exploitable(results)
    yield from (
        what_was_measured(player["name"]) for player in players if kind_of(player) == UPPER_BOUND
    )
    if late := [player["name"] for player in players if "exploitability_bounds" in player]:
        yield (
            f"Time ran out before a side's best response was proved against {', '.join(late)}. "
            "agents.exploitability takes more seconds=, and deviate=seat needs none."
        )
    if players and rules.seats > 2 and players[0]["deviate"] == "seat":
        yield (
            "Two partners who deviate together may gain more. A new evaluation with deviate=side, "
            "or benchmark v2, measures that."
        )
    if rules.game in SMALL_GAMES and not (size := Size.of(rules)).fits:
        yield str(TooLarge(rules, size))
    refusals = (player.get("exploitability_refused") for player in results["players"])
    yield from dict.fromkeys(filter(None, refusals))


def citations(results: Results) -> list[str]:
    """The line that a paper cites for each player, once the benchmark is complete."""
    return [_citation(results, mean) for mean in results["benchmark"] if results["complete"]]


def _levels_in(name: str, used: Levels) -> list[str]:
    """The numbered levels that the bare ones in a player's name stood for."""
    with suppress(InputError):  # An object may be called anything.
        parts = PlayerName.parse(name).walk()
        found = (used.get(part.text) or used.get(part.entry) for part in parts)
        return [*dict.fromkeys(filter(None, found))]
    return []


def _small_figure(game: str, figures: Mapping[str, Any]) -> str:
    remarks = [DEVIATORS[figures["deviate"]]] * (Rules(game).seats > 2)
    remarks += [kind_of(figures)] * (not figures["exploitability_is_exact"])
    return f"{game} {figure_of(figures, 3)}" + f" ({', '.join(remarks)})" * bool(remarks)


def _citation(results: Results, mean: Mapping[str, Any]) -> str:
    settings, entry = results["settings"], results["players"][mean["index"]]
    name = entry.get("player", entry["name"])
    facts = [name] * (name != entry["name"]) + _levels_in(name, results["levels"])
    facts += [f"weights {digest[:12]}" for digest in entry["weights_sha256"]]
    who = entry["name"] + (f" ({', '.join(facts)})" if facts else "")
    references, entered = settings["against"], len(settings["players"])
    margins = [
        f"{references[pairing['between'][1] - entered]} {plus_minus(pairing)}"
        for pairing in results["pairings"]
        if pairing["between"][0] == mean["index"]
    ]
    exploitable = [
        _small_figure(game, figures)
        for game, figures in entry.get("small_games", {}).items()
        if "exploitability" in figures
    ]
    lacking = "unknown: it plays no small game" if "small_games" in entry else "not measured"
    return (
        f"scopa-env {results['package']}, environment {results['environment']}, benchmark "
        f"{settings['benchmark']}, {settings['game']}: {who} scores {plus_minus(mean)} points a "
        f"deal ({', '.join(margins)}); exploitability {', '.join(exploitable) or lacking}."
    )
