"""How often the intervals of scopa-compare cover the truth, in simulated studies.

python -m benchmarks.intervals
"""

from collections.abc import Callable

import numpy as np
from scipy import stats

from agents.comparison import statistics
from agents.evaluation.reports.tables import columns
from agents.evaluation.statistics.intervals import Numbers

Draw = Callable[[np.random.Generator, int], Numbers]
# How the results of one method vary between seeds.
SPREADS: dict[str, Draw] = {
    "normal": lambda random, size: random.normal(size=size),
    "heavy tails": lambda random, size: random.standard_t(3, size),
    "skewed": lambda random, size: -random.exponential(size=size),
    "one in ten fails": lambda random, size: (
        random.normal(size=size) - 8 * (random.random(size) < 0.1)
    ),
}


def coverage(draw: Draw, size: int, studies: int) -> dict[str, float | None]:
    """The baseline has half the spread, and is lower by one unit."""
    random = np.random.default_rng(size)
    many, others = draw(random, 10**6), draw(random, 10**6) / 2 - 1
    truths = {
        "mean": many.mean(),
        "IQM": stats.trim_mean(many, 0.25),
        "difference": many.mean() - others.mean(),
        "P(better)": (many > others).mean(),
    }
    hits: dict[str, list[bool]] = {name: [] for name in truths}
    for _ in range(studies):
        ours, theirs = draw(random, size), draw(random, size) / 2 - 1
        alone = statistics.mean(ours), statistics.interquartile_mean(ours)
        both = statistics.difference(ours, theirs), statistics.improvement(ours, theirs)
        for (name, truth), (_, interval) in zip(truths.items(), alone + both, strict=True):
            if interval is not None:
                hits[name].append(interval[0] <= truth <= interval[1])
    return {name: float(np.mean(found)) if found else None for name, found in hits.items()}


def main() -> None:
    rows = [["seeds vary", "seeds", "mean", "IQM", "difference", "P(better)"]]
    for name, draw in SPREADS.items():
        for size in (3, 6, 10, 30):
            shares = coverage(draw, size, 2000).values()
            rows.append(
                [name, str(size), *("-" if share is None else f"{share:.0%}" for share in shares)]
            )
    print(columns(rows))


if __name__ == "__main__":
    main()
