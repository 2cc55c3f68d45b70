"""Learning curves: each group's mean over its seeds, in a band of Student's 95% interval."""

import io
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from agents.comparison.figures import UNFINISHED
from agents.comparison.groups import Group
from agents.comparison.runs import Run
from agents.comparison.seeds import student_radius
from agents.evaluation.statistics import Numbers

# By the name of its files: a curve's column, what that is divided by, and the axis's label.
_CLOCKS = {"deals": (0, 1, "deals played"), "time": (1, 60, "minutes of training")}
_KINDS = ("pdf", "png")
FILES = tuple(f"curves_{clock}.{kind}" for clock in _CLOCKS for kind in _KINDS)
# Okabe and Ito's colours, which the colour-blind tell apart. Markers do that in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.3,
}
# In inches: a column of most papers, and the plot without its legend.
_WIDTH, _HEIGHT = 5.5, 3.2
_LETTERS_A_LINE, _MOST_POINTS = 84, 200
# More bands than this would hide one another, and more names would not fit on a page.
_MOST_BANDS, _MOST_NAMES = 12, len(_COLOURS) * len(_MARKERS)


def on_one_grid(runs: Sequence[Run], column: int) -> tuple[Numbers, Numbers]:
    """Places on the clock that all the runs span, and [runs, places] of their values there."""
    clocks = [run.curve[:, column] for run in runs]
    first, last = max(one[0] for one in clocks), min(one[-1] for one in clocks)
    if first > last:  # As when each was measured once, at its own last second.
        ends = np.array([run.curve[-1] for run in runs])
        return ends[:, column].mean(keepdims=True), ends[:, 2:]
    grid = np.linspace(first, last, min(max(map(len, clocks)), _MOST_POINTS))
    return grid, np.array([np.interp(grid, run.curve[:, column], run.curve[:, 2]) for run in runs])


def _draw(axes: Axes, group: Group, clock: str, style: dict[str, Any], band: bool) -> None:
    column, unit, _ = _CLOCKS[clock]
    for run in (run for run in group.unfinished if len(run.curve)):
        dots: dict[str, Any] = {
            "linestyle": ":",
            "linewidth": 1,
            "markevery": [-1],
            "markerfacecolor": "white",
        }
        axes.plot(run.curve[:, column] / unit, run.curve[:, 2], **style | dots)
    if finished := [run for run in group.runs if len(run.curve)]:
        grid, values = on_one_grid(finished, column)
        middle = values.mean(axis=0)
        axes.plot(grid / unit, middle, markevery=max(len(grid) // 10, 1), **style)
        if band and len(finished) > 1:
            radius = student_radius(values)
            shade: dict[str, Any] = {"color": style["color"], "alpha": 0.18}
            if len(grid) > 1:
                axes.fill_between(grid / unit, middle - radius, middle + radius, lw=0, **shade)
            else:
                axes.vlines(grid / unit, middle - radius, middle + radius, lw=5, **shade)


def _keep_to_the_lines(axes: Axes) -> None:
    """Two seeds give so wide a band that the curves would be flat beside it."""
    heights = np.concatenate([np.asarray(line.get_ydata()) for line in axes.lines])
    if room := np.ptp(heights) / 2:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, heights.min() - room), min(high, heights.max() + room))


def _figure(groups: Sequence[Group], names: Sequence[str], clock: str, label: str) -> Figure:
    markers, colours = itertools.cycle(_MARKERS), itertools.cycle(_COLOURS)
    styles: list[dict[str, Any]] = [
        {"color": next(colours), "marker": next(markers), "markersize": 3.5, "linewidth": 1.4}
        for _ in groups
    ]
    texts = [
        name + UNFINISHED * bool(group.unfinished)
        for name, group in zip(names, groups, strict=True)
    ][:_MOST_NAMES]
    across = min(max(_LETTERS_A_LINE // (max(map(len, texts)) + 8), 1), len(texts), 4)
    texts = [textwrap.fill(text, _LETTERS_A_LINE - 8) for text in texts]

    figure = Figure((_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.add_subplot(xlabel=_CLOCKS[clock][2], ylabel=textwrap.fill(label, 45))
    for group, style in zip(groups, styles, strict=True):
        _draw(axes, group, clock, style, len(groups) <= _MOST_BANDS)
    if axes.lines:
        _keep_to_the_lines(axes)
    axes.set_xlim(left=0)
    if clock == "deals":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(
        [Line2D([], [], **style) for style in styles[: len(texts)]],
        texts,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=across,
        frameon=False,
        fontsize=8,
        title=f"the first {len(texts)} of {len(groups)} groups" if groups[len(texts) :] else None,
    )
    return figure


def curve_files(groups: Sequence[Group], names: Sequence[str], label: str) -> Iterator[bytes]:
    """The content of each of FILES."""
    for clock in _CLOCKS:
        with matplotlib.rc_context(_STYLE):
            figure, files = (
                _figure(groups, names, clock, label),
                [io.BytesIO() for _ in _KINDS],
            )
            for kind, file in zip(_KINDS, files, strict=True):
                figure.savefig(file, format=kind, dpi=200, bbox_inches="tight")
        yield from (file.getvalue() for file in files)
