"""The tutorials as notebooks: `python -m docs_tools.notebooks [--check] [NAME...]`.

A tutorial's one source is its Markdown page. The page's `python` blocks are the code cells, and the
rest is Markdown. Under a code block, between `<!-- output -->` and `<!-- end -->`, stands what the
cell gave when it last ran. This program runs the pages in a Jupyter kernel and rewrites those
blocks. A picture's alt text is written by hand in its block, and is kept.
"""

import argparse
import base64
import html
import itertools
import mimetypes
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode, from_dict

from docs_tools import DOCS, ROOT, title_of

TUTORIALS = DOCS / "tutorials"
# From a page's folder.
PICTURES = "../images/tutorials"
# A first run also compiles the engine.
SECONDS_A_CELL = 1200

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_BLOCK = re.compile(
    r"^(?P<fence>`{3,})(?P<language>[^`\n]*)\n(?P<code>.*?)^(?P=fence)$"
    r"(?:\s*^<!-- output -->$(?P<output>.*?)^<!-- end -->$)?",
    re.MULTILINE | re.DOTALL,
)
# Code is matched first, since `games[0](1)` is no link.
_LINK = re.compile(
    r"(?P<ticks>`+).+?(?P=ticks)|(?P<picture>!?)\[(?P<text>[^\[\]]*)\]\((?P<target>[^)\s]*)\)",
    re.DOTALL,
)
_COMMENT = re.compile(r"^<!--.*-->$\n*", re.MULTILINE)
_PROGRESS_BAR = re.compile(r"\d+%\|.*\||\[\d+:\d\d.*(/s|s/).*\]")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class TutorialError(Exception):
    """A tutorial's code raised an error or gave a warning."""


@dataclass(frozen=True)
class _Step:
    """A code cell, the Markdown before it, and the alt texts of the pictures in its output."""

    prose: str
    code: str
    alt_texts: list[str]


def pages() -> list[Path]:
    """The pages of all tutorials."""
    return sorted(page for page in TUTORIALS.glob("*.md") if page.name != "README.md")


def _read(page: Path) -> tuple[list[_Step], str]:
    """A page's steps, and the Markdown after the last."""
    text, steps, start = page.read_text(encoding="utf-8"), [], 0
    for block in _BLOCK.finditer(text):
        if block["language"] == "python":
            links = _LINK.finditer(block["output"] or "")
            alt_texts = [link["text"] for link in links if link["picture"]]
            steps.append(_Step(text[start : block.start()], block["code"].rstrip(), alt_texts))
            start = block.end()
    return steps, text[start:]


# From a page to a notebook


def notebook(page: Path) -> NotebookNode:
    """A page as a notebook without outputs, which needs no other file.

    Pictures are attached. A relative link names the title of its page, or else its file.
    Lines that hold only an HTML comment are dropped.
    """
    steps, ending = _read(page)
    cells: list[dict[str, object]] = []
    for step in steps:
        cells += _markdown_cells(step.prose, page)
        cells.append(
            {"cell_type": "code", "source": step.code, "outputs": [], "execution_count": None}
        )
    cells += _markdown_cells(ending, page)
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": _KERNEL, "language_info": {"name": "python"}},
        "cells": [cell | {"id": f"cell-{n}", "metadata": {}} for n, cell in enumerate(cells)],
    }
    node: NotebookNode = from_dict(content)  # type: ignore[no-untyped-call]
    return node


def _markdown_cells(prose: str, page: Path) -> list[dict[str, object]]:
    """The cell for some Markdown, or none if it is blank."""
    attachments: dict[str, object] = {}

    def standing_alone(link: re.Match[str]) -> str:
        if link["ticks"] or re.match(r"\w+:", link["target"]):
            return link[0]
        file = link["target"].partition("#")[0]
        if not file:
            return link["text"]
        path = (page.parent / file).resolve()
        if link["picture"]:
            kind = mimetypes.guess_type(path)[0]
            attachments[path.name] = {kind: base64.b64encode(path.read_bytes()).decode()}
            return f"![{link['text']}](attachment:{path.name})"
        if path.suffix == ".md" and path.is_file():
            title = title_of(path)
            if " ".join(link["text"].split()).lower() == title.lower():
                return f"*{title}* in the manual"
            return f"{link['text']} (*{title}* in the manual)"
        in_the_repository = Path(os.path.relpath(path, page.resolve().parents[2]))
        return f"{link['text']} (`{in_the_repository.as_posix()}`)"

    source = _LINK.sub(standing_alone, _COMMENT.sub("", prose)).strip()
    cell: dict[str, object] = {"cell_type": "markdown", "source": source}
    return [cell | ({"attachments": attachments} if attachments else {})] if source else []


# Running


def run(page: Path, folder: Path) -> list[list[NotebookNode]]:
    """Run a page in a new kernel of this Python, with `folder` as the working directory.

    Returns:
        The outputs of each code cell, without progress bars.

    Raises:
        TutorialError: If a cell raises an error, or writes anything but a progress bar to stderr.
    """
    book = notebook(page)
    # Without folders to search, no kernel that the user has installed can stand in for ours.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(book, manager, timeout=SECONDS_A_CELL)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        if os.name == "posix":  # A socket in a private folder needs no port.
            manager.transport, manager.ip = "ipc", str(Path(profile, "kernel"))
        environment = os.environ | {"IPYTHONDIR": profile, "PYTHONPATH": str(ROOT)}
        # The first would keep plots out of the notebook, and the second stops the kernel from
        # catching what compiled code and other processes print.
        for name in ("MPLBACKEND", "PYTEST_CURRENT_TEST"):
            environment.pop(name, None)
        try:
            client.execute(cwd=str(folder), env=environment, cleanup_kc=True)
        except CellExecutionError as error:
            raise TutorialError(f"{page.name}: {_TERMINAL_CODE.sub('', str(error))}") from None
    cells = [cell for cell in book.cells if cell.cell_type == "code"]
    for cell in cells:
        if warning := _warning_in(cell.outputs):
            raise TutorialError(f"{page.name}: this cell warned.\n{cell.source}\n\n{warning}")
    return [[output for output in cell.outputs if output.get("name") != "stderr"] for cell in cells]


def _warning_in(outputs: Iterable[NotebookNode]) -> str:
    stderr = "".join(output.text for output in outputs if output.get("name") == "stderr")
    lines = _TERMINAL_CODE.sub("", stderr).splitlines()
    # A warning may begin on the line of a bar.
    return "\n".join(
        line for line in lines if "Warning" in line or not _PROGRESS_BAR.search(line)
    ).strip()


# From outputs to a page


def rewrite(page: Path, outputs: Sequence[Sequence[NotebookNode]], folder: Path) -> None:
    """Replace a page's output blocks and their pictures by what `run` gave in `folder`."""
    steps, ending = _read(page)
    pictures: dict[str, bytes] = {}
    parts = []
    for step, cell in zip(steps, outputs, strict=True):
        parts.append(f"{step.prose}```python\n{step.code}\n```")
        alt_texts = itertools.chain(step.alt_texts, itertools.repeat("What the code above draws"))
        blocks = []
        for data in _joined(cell):
            if "image/png" in data:
                name = f"{page.stem}-{len(pictures) + 1}.png"
                pictures[name] = base64.b64decode(data["image/png"])
                blocks.append(f"![{next(alt_texts)}]({PICTURES}/{name})")
            elif text := _as_markdown(data):
                blocks.append(_without_folder(text, folder))
        if blocks:
            parts.append("\n\n".join(["", "<!-- output -->", *blocks, "<!-- end -->"]))

    gallery = page.parent / PICTURES
    for old in gallery.glob(f"{page.stem}-[0-9]*.png"):
        old.unlink()
    for name, content in pictures.items():
        gallery.mkdir(parents=True, exist_ok=True)
        (gallery / name).write_bytes(content)
    page.write_text("".join(parts) + ending, encoding="utf-8", newline="\n")


def _joined(outputs: Iterable[NotebookNode]) -> Iterator[dict[str, str]]:
    """Each output by media type. A kernel sends printed text in pieces, which are joined."""
    for printed, group in itertools.groupby(outputs, lambda output: "text" in output):
        if printed:
            yield {"text/plain": "".join(output.text for output in group)}
        else:
            yield from (output.data for output in group)


def _without_folder(text: str, folder: Path) -> str:
    for path in (folder.resolve(), folder):
        text = text.replace(f"{path}{os.sep}", "").replace(str(path), ".")
    return text


def _as_markdown(data: dict[str, str]) -> str:
    if "text/markdown" in data:
        return data["text/markdown"].strip()
    if "text/html" in data:
        root = ElementTree.fromstring(f"<div>{data['text/html']}</div>")
        blocks = (element for element in root.iter() if element.tag in ("p", "table"))
        return "\n\n".join(
            _table(block) if block.tag == "table" else _text(block) for block in blocks
        )
    # As on a terminal, a carriage return starts its line again.
    lines = [line.rstrip().rpartition("\r")[2] for line in data["text/plain"].split("\n")]
    text = "\n".join(lines).strip("\n")
    return text and f"```text\n{text}\n```"


def _text(element: ElementTree.Element) -> str:
    text = html.escape(" ".join("".join(element.itertext()).split()), quote=False)
    return re.sub(r"[\\`*|]|(?<!\w)_|\](?=\()", r"\\\g<0>", text)


def _table(table: ElementTree.Element) -> str:
    head, *body = table.iter("tr")
    rule = ["---" if "left" in cell.get("style", "") else "--:" for cell in head]
    rows = [[*map(_text, head)], rule, *([*map(_text, row)] for row in body)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the tutorials that the command line names, or all."""
    known = {page.stem: page for page in pages()}
    parser = argparse.ArgumentParser(description="Run tutorials, and rewrite their outputs.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}")
    parser.add_argument("--check", action="store_true", help="run them, but write nothing")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"There is no tutorial {unknown[0]}. There are: {', '.join(known)}.")
    for name in options.names or known:
        print(f"Running {name}", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                outputs = run(known[name], Path(folder))
            except TutorialError as error:
                raise SystemExit(str(error)) from None
            if not options.check:
                rewrite(known[name], outputs, Path(folder))


if __name__ == "__main__":
    main()
