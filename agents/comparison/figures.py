"""A comparison's figures, and the notes without which they would mislead."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agents.comparison import seeds
from agents.comparison.groups import Group
from agents.comparison.runs import EXPLOITABILITY, STRENGTH
from agents.comparison.seeds import ENOUGH_SEEDS, MANY_SEEDS
from agents.evaluation.statistics import Numbers

Comparison = dict[str, Any]
UNFINISHED = "*"


def meaning_of(metric: str) -> str:
    if metric == EXPLOITABILITY:
        return "exploitability, in points a deal"
    if metric.startswith(STRENGTH):
        return f"points a deal against {metric.removeprefix(STRENGTH)}"
    return metric


def _values(group: Group) -> Numbers:
    return np.array([run.value for run in group.runs])


def figures_of(group: Group, name: str, baseline: Group, metric: str) -> dict[str, Any]:
    values, better = _values(group), -1 if metric == EXPLOITABILITY else 1
    estimates: dict[str, tuple[float | None, Any]] = {
        "mean": seeds.mean(values),
        "iqm": seeds.interquartile_mean(values),
    } | dict.fromkeys(("difference", "improvement"), (None, None))
    if group is not baseline:
        estimates["difference"] = seeds.difference(values, _values(baseline))
        if min(len(group.runs), len(baseline.runs)) > 1:
            estimates["improvement"] = seeds.improvement(
                better * values, better * _values(baseline)
            )
    figures = {"name": name, "settings": group.settings, "seeds": len(values)}
    figures["unfinished"] = len(group.unfinished)
    for key, (estimate, interval) in estimates.items():
        figures |= {key: estimate, f"{key}_ci": interval}
    runs = [
        {"folder": str(run.folder), "seed": run.config.seed}
        | {key: getattr(run, key) for key in ("finished", "deals", "seconds", "value")}
        for run in group.runs
    ]
    return figures | {"runs": runs}


def some_of(things: Sequence[object]) -> str:
    more = f"; and {len(things) - 3:,} more" * (len(things) > 4)
    return "; ".join(map(str, things[:3] if more else things)) + more


def notes_on(groups: Sequence[Group], names: Sequence[str]) -> Iterator[str]:
    sizes = {name: len(group.runs) for name, group in zip(names, groups, strict=True)}
    if alone := [name for name, size in sizes.items() if size == 1]:
        yield (
            f"With one seed, this cannot tell a method from its luck, and gives no interval: "
            f"{some_of(alone)}. Train more seeds."
        )
    if few := [name for name, size in sizes.items() if 1 < size < ENOUGH_SEEDS]:
        yield (
            "Too few seeds for an interval on the IQM or on the probability, which need "
            f"{ENOUGH_SEEDS}: {some_of(few)}."
        )
    if any(1 < size < MANY_SEEDS for size in sizes.values()):
        yield (
            f"Under {MANY_SEEDS} seeds are too few to be sure of the interval on a mean or a "
            "difference: it is too narrow if now and then a run fails."
        )
    runs = [run for group in groups for run in group.runs]
    if repeats := [run.folder for group in groups for run in group.repeats]:
        yield f"Left out, as repeats of the settings and seed of another: {some_of(repeats)}."
    if len(machines := sorted({run.used.processor for run in runs if run.used.processor})) > 1:
        yield f"Times are from different machines: {some_of(machines)}."
    if len(releases := sorted({run.used.release for run in runs if run.used.release})) > 1:
        yield f"The runs are from different releases of scopa-env: {some_of(releases)}."
