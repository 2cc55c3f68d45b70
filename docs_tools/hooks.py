"""What MkDocs does beyond rendering docs/. mkdocs.yml names this file.

The pages are written for the repository, so they link to files outside docs/. The site gets a copy
of those, and a notebook of each tutorial.
"""

import logging
import posixpath
import re
import sys
from pathlib import Path

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

# MkDocs loads this file by its path, and not as a part of its package.
sys.path.insert(0, str(Path(__file__).parents[1]))

from docs_tools import DOCS, ROOT, api, notebooks

_LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#\s]+")
_PROJECT_PAGES = ("CHANGELOG.md", "CONTRIBUTING.md")
_log = logging.getLogger("mkdocs.hooks")


def _place(file: str) -> str:
    """Where the site holds a file, given by its path in the repository."""
    if file.startswith("docs/"):
        return file.removeprefix("docs/")
    return f"project/{file.removesuffix('.md')}.md"


def _linked(file: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), target))


def _relinked(markdown: str, file: str) -> str:
    """A page of the repository, with links that lead to the same files in the site."""
    folder = posixpath.dirname(_place(file)) or "."
    return _LINK.sub(lambda to: posixpath.relpath(_place(_linked(file, to[0])), folder), markdown)


def _as_page(file: str) -> str:
    text = (ROOT / file).read_text(encoding="utf-8")
    if file.endswith(".md"):
        return _relinked(text, file)
    # In the search's results, a whole program would crowd out the pages.
    unlisted = "---\nsearch: {exclude: true}\n---\n"
    return f"{unlisted}# {file}\n\n````{Path(file).suffix[1:]}\n{text}````\n"


@event_priority(1)  # Before mkdocstrings reads its options.
def on_config(config: MkDocsConfig) -> None:
    """Hide the same members that the check of the reference passes over."""
    handlers = config.plugins["mkdocstrings"].config["handlers"]
    handlers["python"]["options"]["filters"] = [f"!{api.HIDDEN}"]


def on_pre_build(config: MkDocsConfig) -> None:
    """Warn of undocumented public names, which fails a strict build."""
    for message in api.undocumented(ROOT, DOCS / "reference/api"):
        _log.warning(message)


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add the files outside docs/ that a page links to, and the notebooks."""
    pages = [*_PROJECT_PAGES, *(f"docs/{page.src_uri}" for page in files.documentation_pages())]
    targets = {
        _linked(page, target)
        for page in pages
        for target in _LINK.findall((ROOT / page).read_text(encoding="utf-8"))
    }
    for file in sorted(targets.union(_PROJECT_PAGES)):
        if not file.startswith("docs/") and (ROOT / file).is_file():
            shown = InclusionLevel.INCLUDED if file in _PROJECT_PAGES else InclusionLevel.NOT_IN_NAV
            files.append(
                File.generated(config, _place(file), content=_as_page(file), inclusion=shown)
            )
    for page in notebooks.pages():
        notebook = nbformat.writes(notebooks.notebook(page))  # type: ignore[no-untyped-call]
        files.append(File.generated(config, f"tutorials/{page.stem}.ipynb", content=notebook))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Mend a page's links, and offer a tutorial's notebook under its title."""
    if page.file.generated_by:
        return markdown
    markdown = _relinked(markdown, f"docs/{page.file.src_uri}")
    notebook = Path(page.file.src_uri).with_suffix(".ipynb")
    if files.get_file_from_path(notebook.as_posix()):
        button = f"[Download as a notebook]({notebook.name}){{ .md-button download='' }}"
        markdown = markdown.replace("\n", f"\n\n{button}\n", 1)
    return markdown
