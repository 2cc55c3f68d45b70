import re
import tomllib
from pathlib import Path

import pytest

import scopa_env
from docs_tools import api, generate
from tests.helpers import ROOT
from tests.manual import DOCS, PAGES, STANDALONE, samples

PACKAGE = '''
__all__ = ["Shown", "bare", "forgotten"]

class Shown:
    """A class.

    Attributes:
        listed: Explained here.
    """
    listed = unexplained = _private = 0

def bare(): ...
def forgotten(): "A function."
'''


@pytest.mark.parametrize("code", samples(*STANDALONE))
def test_a_code_sample_runs(code):
    exec(code, {"__name__": "sample"})


def test_the_generated_blocks_are_those_of_the_code():
    stale = [page.name for page in PAGES if generate.refreshed(page) != page.read_text()]
    assert stale == [], "run make docs"


def test_the_reference_shows_and_explains_every_public_name():
    assert list(api.undocumented(ROOT, DOCS / "reference/api")) == []


def test_gaps_in_the_reference_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(api, "PUBLIC_MODULES", ["agents"])
    for package in ("scopa_env", "agents"):
        Path(package).mkdir()
        Path(package, "__init__.py").write_text(PACKAGE)
    Path("page.md").write_text("::: agents.Shown\n\n::: agents.bare\n")
    assert [gap.split()[0] for gap in api.undocumented(tmp_path, tmp_path)] == [
        "agents.forgotten",
        "agents.Shown.unexplained",
        "agents.bare",
    ]


def test_every_command_has_a_page():
    commands = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    pages = (DOCS / "reference/commands").glob("*.md")
    assert {f"scopa-{page.stem}" for page in pages} == set(commands)


def test_every_game_has_a_page():
    for game in scopa_env.ALL_GAMES:
        page = DOCS / f"reference/environments/{game}.md"
        assert generate.environment(game) in page.read_text()


def test_the_pages_that_the_source_names_exist():
    folders = ("scopa_env", "agents", "scopa_table", "examples", "benchmarks")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    named = {page for file in files for page in re.findall(r"docs/\S+\.md", file.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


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
