"""A comparison as text, CSV, Markdown and LaTeX. Names stay text in each."""

import re
from collections.abc import Mapping
from itertools import compress
from statistics import fmean
from typing import Any

from agents.comparison.figures import UNFINISHED, Comparison, meaning_of
from agents.comparison.groups import as_typed
from agents.comparison.runs import STRENGTH
from agents.evaluation.tables import Rows, columns
from agents.runtime.markup import csv_text

_ESTIMATES = ("mean", "iqm", "difference", "improvement")
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    # After the end of a row, these would be read as its options.
    | {sign: f"{{{sign}}}" for sign in "[*"}
    # pdfLaTeX cannot read Greek, in which settings are often named.
    | {letter: f"$\\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _caption(comparison: Comparison) -> str:
    caption = (
        f"{comparison['game']}: {meaning_of(comparison['metric'])}, with 95% intervals over seeds."
    )
    if len(comparison["groups"]) > 1:
        caption += f" The baseline is {comparison['baseline']}."
    return caption


def _rows(comparison: Comparison) -> Rows:
    """The cells after the first hold only figures."""
    groups = comparison["groups"]
    radii = [one["mean_ci"][1] - one["mean"] for one in groups if one["mean_ci"]]
    largest = max(abs(one["mean"]) for one in groups)
    digits = 3 if largest < 0.5 or 0 < min(radii, default=0) < 0.01 else 2
    strength = comparison["metric"].startswith(STRENGTH)
    number = f"+.{digits}f" if strength else ".4g"

    def cell(group: Mapping[str, Any], key: str) -> str:
        form, interval = ".2f" if key == "improvement" else number, group[f"{key}_ci"]
        if group[key] is None:
            return ""
        if interval is None:
            return f"{group[key]:{form}}"
        if key in ("mean", "difference"):
            return f"{group[key]:{form}} ±{interval[1] - group[key]:{form.lstrip('+')}}"
        return f"{group[key]:{form}} [{interval[0]:{form}}, {interval[1]:{form}}]"

    chance = "P(better)" if strength else "P(higher)"
    rows = [["group", "seeds", "mean", "IQM", "difference", chance, "deals", "minutes"]]
    for group in groups:
        deals, seconds = (fmean(run[key] for run in group["runs"]) for key in ("deals", "seconds"))
        seeds = f"{group['seeds']}{UNFINISHED * bool(group['unfinished'])}"
        figures = (cell(group, key) for key in _ESTIMATES)
        rows.append([group["name"], seeds, *figures, f"{deals:,.0f}", f"{seconds / 60:.2f}"])
    filled = [any(column[1:]) for column in zip(*rows, strict=True)]
    return [list(compress(row, filled)) for row in rows]


def text_table(comparison: Comparison) -> str:
    return "\n\n".join([_caption(comparison), columns(_rows(comparison)), *comparison["notes"]])


def _markdown(text: str) -> str:
    entities = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", entities)


def markdown_table(comparison: Comparison) -> str:
    head, *rows = _rows(comparison)
    body = ([_markdown(name), _markdown(seeds), *figures] for name, seeds, *figures in rows)
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *body]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    texts = [_markdown(_caption(comparison)), table, *map(_markdown, comparison["notes"])]
    return "\n\n".join(texts) + "\n"


def _latex(figure: str) -> str:
    math = figure.replace(" ±", r" \pm ").replace(" [", r"\ [").replace(UNFINISHED, "^*")
    return math and "$" + re.sub(r",(?=\d{3})", "{,}", math) + "$"


def _latex_name(name: str, wraps: bool) -> str:
    text = re.sub("-(?=-)", "-{}", name.translate(_LATEX))
    return r"\raggedright " + re.sub("[/=,]", r"\g<0>\\allowbreak{}", text) if wraps else text


def latex_table(comparison: Comparison) -> str:
    """A tabular for booktabs. The caption and the notes are comments, for the author to word."""
    head, *rows = (row[:-2] for row in _rows(comparison))  # With the budget it would be too wide.
    wraps = max(len(row[0]) for row in rows) > 30
    first = r"p{0.3\linewidth}" if wraps else "l"
    body = ([_latex_name(name, wraps), *map(_latex, figures)] for name, *figures in rows)
    texts = (_caption(comparison), *comparison["notes"])
    lines = [
        *(f"% {' '.join(text.split())}" for text in texts),
        rf"\begin{{tabular}}{{{first}{'r' * (len(head) - 1)}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def csv_table(comparison: Comparison) -> str:
    """One row for each group, with the figures in full."""
    keys = comparison["settings"]
    ends = (f"{key}{end}" for key in _ESTIMATES for end in ("", "_low", "_high"))
    rows: list[list[Any]] = [["group", *keys, "seeds", "unfinished", *ends]]
    for group in comparison["groups"]:
        own = (group["settings"].get(key) for key in keys)
        settings = (as_typed(one) if isinstance(one, list) else one for one in own)
        figures = (
            n for key in _ESTIMATES for n in (group[key], *(group[f"{key}_ci"] or [None] * 2))
        )
        rows.append([group["name"], *settings, group["seeds"], group["unfinished"], *figures])
    return csv_text(rows)


def csv_of_runs(comparison: Comparison) -> str:
    runs = [{"group": one["name"], **run} for one in comparison["groups"] for run in one["runs"]]
    return csv_text([runs[0].keys(), *(run.values() for run in runs)])
