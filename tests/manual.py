"""The pages of the manual, and their samples of code."""

import re

import pytest

from tests.helpers import ROOT

DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
# Their samples need the RL libraries, so tests/libraries runs them.
LIBRARIES = [DOCS / f"guides/environments/{name}.md" for name in ("libraries", "self_play")]
# A tutorial's samples build on one another, so they run together as a notebook.
STANDALONE = [page for page in PAGES if page not in LIBRARIES and page.parent.name != "tutorials"]


def samples(*pages):
    return [
        pytest.param(code, id=f"{page.relative_to(ROOT).as_posix()}:{number}")
        for page in pages
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
    ]
