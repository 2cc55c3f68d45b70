"""The content of results.csv."""

from collections.abc import Iterator, Mapping
from typing import Any

from agents.evaluation.notes import exploitable
from agents.evaluation.results import Results
from agents.runtime.markup import csv_text


def _flat(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flat(value, prefix if key == "categories" else f"{prefix}{key}_")
        elif isinstance(value, list):
            stem = prefix + key.removesuffix("_ci")
            yield from zip((f"{stem}_low", f"{stem}_high"), value, strict=True)
        else:
            yield prefix + key, value


def csv_table(results: Results) -> str:
    """One row for each pairing, with the nested figures spread into columns."""
    rows = [
        dict(_flat({key: one for key, one in pairing.items() if key not in ("between", "partner")}))
        for pairing in results["pairings"]
    ]
    if results["settings"].get("crossplay"):
        for row, pairing in zip(rows, results["pairings"], strict=True):
            places = pairing["between"][0], pairing.get("partner", pairing["between"][0])
            row["a_first"], row["a_second"] = (results["players"][one]["name"] for one in places)
    if exploitable(results):
        for row, pairing in zip(rows, results["pairings"], strict=True):
            for side, index in zip("ab", pairing["between"], strict=True):
                mixed = side == "a" and "partner" in pairing
                for key in ("exploitability", "exploitability_is_exact", "exploitability_kind"):
                    row[f"{side}_{key}"] = None if mixed else results["players"][index].get(key)
    head = list(rows[0]) if rows else ["a", "b", "deals", "margin"]
    return csv_text([head, *(row.values() for row in rows)])
