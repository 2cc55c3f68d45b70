"""Write CSV and HTML safely: a user's text never becomes a formula or a tag."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence

import jinja2

from scopa_env import InputError

MOST_LETTERS = 200


def check_labels(labels: Sequence[str], labelled: Sequence[str], key: str) -> None:
    """Check the labels that a user gave for players or groups of runs.

    Args:
        labels: The labels.
        labelled: What they stand for, in the same order.
        key: The setting or flag that gave them, for the message.

    Raises:
        InputError: Unless each has a label of its own, of one printable line.
    """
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


def as_cell(value: object) -> object:
    """A value for a CSV cell. A text that a spreadsheet would run as a formula gets a quote."""
    formula = isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@")
    return f"'{value}" if formula else value


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The content of a CSV file, with every value passed through `as_cell`."""
    text = io.StringIO()
    csv.writer(text).writerows(map(as_cell, row) for row in rows)
    return text.getvalue()


def render_page(package: str, template: str, /, **values: object) -> str:
    """Fill in a Jinja template that lies in a package's folder. The values are HTML-escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
