"""The line that a paper cites for a player's result in a benchmark."""

from collections.abc import Mapping
from typing import Any

from agents.evaluation.exploitability import UPPER_BOUND
from agents.evaluation.results import Results
from agents.evaluation.tables import plus_minus
from scopa_env.players import PlayerName


def citations(results: Results) -> list[str]:
    """One for each player, once a benchmark is complete."""
    return [_line(results, mean) for mean in results["benchmark"] if results["complete"]]


def _line(results: Results, mean: Mapping[str, Any]) -> str:
    settings, entry = results["settings"], results["players"][mean["index"]]
    name = entry.get("player", entry["name"])
    used = results["levels"]
    found = (
        used.get(single.text) or used.get(single.entry) for single in PlayerName.parse(name).walk()
    )
    levels = [*dict.fromkeys(filter(None, found))]
    facts = [name] * (name != entry["name"]) + levels
    facts += [f"weights {digest[:12]}" for digest in entry["weights_sha256"]]
    who = entry["name"] + (f" ({', '.join(facts)})" if facts else "")
    margins = [
        f"{settings['against'][one['between'][1] - len(settings['players'])]} {plus_minus(one)}"
        for one in results["pairings"]
        if one["between"][0] == mean["index"]
    ]
    exploitable = [
        f"{game} {one['exploitability']:.3f}"
        + f" ({UPPER_BOUND})" * (not one["exploitability_is_exact"])
        for game, one in entry.get("small_games", {}).items()
        if "exploitability" in one
    ]
    lacking = "unknown: it plays no small game" if "small_games" in entry else "not measured"
    return (
        f"scopa-env {results['package']}, environment {results['environment']}, benchmark "
        f"{settings['benchmark']}, {settings['game']}: {who} scores {plus_minus(mean)} points a "
        f"deal ({', '.join(margins)}); exploitability {', '.join(exploitable) or lacking}."
    )
