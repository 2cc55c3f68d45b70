"""The programs that build the manual. They are not part of the package."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"


def title_of(page: Path) -> str:
    """The heading in a Markdown page's first line."""
    return page.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
