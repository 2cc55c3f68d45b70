"""What a reader of the results must know beyond their tables."""

from collections.abc import Iterator
from typing import Any

from agents.evaluation.config import ANCHOR
from agents.evaluation.results import Results
from agents.exact.size import Size, TooLarge
from agents.exact.strategies import ONE_SEAT_ONLY, what_was_measured
from scopa_env import SMALL_GAMES, Rules, resolve_rules


def _rules(results: Results) -> Rules:
    return resolve_rules(results["settings"]["game"], results["settings"]["rules"])


def headline(results: Results) -> str:
    settings, rules = results["settings"], _rules(results)
    unit = f"seeds of matches to {rules.target}" if settings["matches"] else "decks"
    at_most = settings["sequential"] or "benchmark" in settings
    count = f"{'up to ' * at_most}{settings['matches'] or settings['deals']:,}"
    seed = settings["seed"]
    return f"{rules}: {count} {unit}, each played twice with the sides swapped; seed {seed}"


def notes(results: Results) -> Iterator[str]:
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
    entered = [one.get("player", one["name"]).strip().lower() for one in results["players"]]
    if results["ratings"] and ANCHOR not in entered:
        yield f"Ratings count from {results['anchor']}. Add {ANCHOR} for the usual scale."
    if circle := results["circle"]:
        yield (
            f"Results go in a circle: {circle[0]} beats "
            f"{', which beats '.join([*circle[1:], circle[0]])}, each with its interval above "
            "zero. No rating can show that, so read the Nash averages."
        )
    yield from _notes_on_exploitability(results)


def exploitable(results: Results) -> list[dict[str, Any]]:
    """The players whose exploitability is known, the safest first."""
    known = [player for player in results["players"] if "exploitability" in player]
    return sorted(known, key=lambda player: player["exploitability"])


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
