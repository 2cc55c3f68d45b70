"""CSV files and HTML pages in which a user's text stays text."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import jinja2

from scopa_env import InputError

MOST_LETTERS = 200


def check_labels(labels: Sequence[str], labelled: Sequence[str], key: str) -> None:
    """There must be a different label, of one line, for each of the things that are `labelled`."""
    if len(labels) != len(labelled):
        raise InputError(
            f"{key} has {len(labels)}, and needs {len(labelled)}: one for each of "
            f"{'; '.join(labelled)}. Give them in that order."
        )
    for label, times in Counter(labels).items():
        if times > 1:
            raise InputError(f"{key} repeats {label!r}. Give each a name of its own.")
        if not label.strip() or not label.isprintable() or len(label) > MOST_LETTERS:
            raise InputError(
                f"{key} holds {label!r:.60}. Give one line of 1 to {MOST_LETTERS} letters."
            )


def as_cell(value: Any) -> Any:
    """A spreadsheet would run some texts as formulas."""
    formula = isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@")
    return f"'{value}" if formula else value


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_cell, row) for row in rows)
    return text.getvalue()


def render_page(package: str, template: str, /, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
