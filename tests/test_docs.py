import re

import pytest

import scopa_env
from tests.helpers import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
# Its samples need the RL libraries, so tests/libraries runs them.
LIBRARIES = DOCS / "guides/environments/libraries.md"
# A tutorial's samples build on one another, so they run together as a notebook.
STANDALONE = [page for page in PAGES if page != LIBRARIES and page.parent.name != "tutorials"]


def samples(*pages):
    return [
        pytest.param(code, id=f"{page.relative_to(ROOT).as_posix()}:{number}")
        for page in pages
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
    ]


@pytest.mark.parametrize("code", samples(*STANDALONE))
def test_a_code_sample_runs(code):
    exec(code, {"__name__": "sample"})


@pytest.mark.parametrize("layout", ["OBSERVATION", "STATE", "HISTORY"])
def test_the_layout_tables_are_those_of_the_code(layout):
    assert str(getattr(scopa_env, layout)) in (ROOT / "docs/environments.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {scopa_env.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    newest = re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)
    assert newest[1] == scopa_env.__version__
