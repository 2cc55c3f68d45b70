"""Fill the manual's generated blocks from the code, so that no table is kept by hand.

    python -m docs_tools.generate

A block lies between the lines `<!-- generated: KIND ARGUMENT... -->` and `<!-- end -->`. Its text
is committed, so that the page reads well in the repository. A test fails when it is out of date.
"""

import argparse
import ast
import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import cast

import yaml
from gymnasium.spaces import Dict

import scopa_env
from agents.runtime.settings import CONFIGS, Settings
from docs_tools import DOCS, ROOT, title_of

_BLOCK = re.compile(r"^(<!-- generated: ([^\n]*) -->\n).*?^(<!-- end -->)$", re.S | re.M)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, *([str(cell).replace("|", "\\|") for cell in row] for row in rows)]
    first, *rest = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([first, "|" + "---|" * len(header), *rest])


def _plain(text: str) -> str:
    """A help text, which was written for a terminal, with Markdown's signs escaped."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"[*\[\]]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def layout(name: str) -> str:
    """A vector's parts. Name it as in OBSERVATION or CONTEXT_1, or by its full path."""
    if found := re.fullmatch(r"(CONTEXT|MOVE_FEATURES)_(\d+)", name):
        context, move_features = scopa_env.feature_layouts(int(found[2]))
        return str(context if found[1] == "CONTEXT" else move_features)
    return str(pkgutil.resolve_name(name if "." in name else f"scopa_env.{name}"))


def prompt(*line: str) -> str:
    """The prompt of a view that is given in its notation."""
    return f"```text\n{scopa_env.View.parse(' '.join(line)).prompt()}\n```"


def settings(schema: str) -> str:
    """The settings of a `Settings` class, with a heading for each of its sections."""
    described = pkgutil.resolve_name(schema).describe()
    sections = {"": "## General"} | {
        key: f"## {key}\n\n{_plain(setting.description)}"
        for key, setting in described.items()
        if isinstance(setting.default, Settings)
    }
    parts = []
    for section, heading in sections.items():
        items = [
            f"- **`{key}={setting.typed_default}`** {_plain(setting.description)}"
            + f" *({', '.join(setting.limits)})*" * bool(setting.limits)
            for key, setting in described.items()
            if key.rpartition(".")[0] == section and key not in sections
        ]
        parts += [heading, "\n".join(items)]
    return "\n\n".join(parts)


def presets(*groups: str) -> str:
    """The options of Hydra's config groups."""
    options = {group: sorted((CONFIGS / group).glob("*.yaml")) for group in groups}
    rows = [
        (f"`{group}=`", ", ".join(f"`{file.stem}`" for file in files))
        for group, files in options.items()
    ]
    return _table(("group", "options"), rows)


def command(module: str) -> str:
    """The usage and the arguments of a command, from its module's `make_parser`."""
    parser: argparse.ArgumentParser = pkgutil.resolve_name(module).make_parser()
    rows = []
    for action in parser._actions[1:]:  # noqa: SLF001 (argparse has no public list; the first is -h)
        value = action.metavar or action.dest
        if action.option_strings:
            placeholder = f" {action.metavar or action.dest.upper()}" * (action.nargs != 0)
            value = action.option_strings[-1] + placeholder
        rows.append((f"`{value}`", _plain((action.help or "") % vars(action))))
    # The width would otherwise be that of the terminal.
    parser.formatter_class = lambda prog: argparse.HelpFormatter(prog, width=200)
    usage = " ".join(parser.format_usage().removeprefix("usage:").split())
    usage = re.sub(r"(\[.*?\]+ ?){2,}", "[OPTIONS] ", usage).strip()
    return "\n\n".join(
        [str(parser.description), f"```text\n{usage}\n```", _table(("argument", "meaning"), rows)]
    )


def environment(game: str) -> str:
    """The facts of one game's environment."""
    env = scopa_env.env(game)
    rules, first = env.rules, env.possible_agents[0]
    spaces = cast(Dict, env.observation_space(first))
    sides = "" if rules.seats == 2 else ": the even seats against the odd ones"
    rows = {
        "agents": ", ".join(f"`{agent}`" for agent in env.possible_agents) + sides,
        "action space": f"`{env.action_space(first)}`",
        "observation": f"`{spaces['observation']}`",
        "action mask": f"`{spaces['action_mask']}`",
        "state": f"`{env.state_space}`",
        "cards": f"{len(rules.pack)}: {rules.hand_size} to a hand, {rules.table_size} on the table",
        "episode": f"{rules.deal_length} moves in a deal; a move takes one step or more",
    }
    return _table(("environment", f"`{game}`"), rows.items())


def source(path: str, *names: str) -> str:
    """Some classes and functions of a file, as a block of code."""
    text = (ROOT / path).read_text(encoding="utf-8")
    lines, spans = text.splitlines(), {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            start = min(part.lineno for part in (node, *node.decorator_list))
            spans[node.name] = (start, node.end_lineno)
    parts = ("\n".join(lines[spans[name][0] - 1 : spans[name][1]]) for name in names)
    return "```python\n" + "\n\n\n".join(parts) + "\n```"


def contents(part: str) -> str:
    """The pages of a part of the manual, under the headings that mkdocs.yml gives them."""
    nav = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))["nav"]
    [entries] = [tab[part] for tab in nav if part in tab]
    lines = []
    for section in filter(lambda entry: isinstance(entry, dict), entries):
        [(heading, pages)] = section.items()
        lines += ["", f"## {heading}", ""]
        lines += [f"- [{title_of(DOCS / page)}]({page.partition('/')[2]})" for page in pages]
    return "\n".join(lines).strip()


_KINDS: dict[str, Callable[..., str]] = {
    kind.__name__: kind
    for kind in (layout, prompt, settings, presets, command, environment, source, contents)
}


def refreshed(page: Path) -> str:
    """The page's text, with every generated block as the code now gives it."""

    def fill(block: re.Match[str]) -> str:
        kind, *arguments = block[2].split()
        return f"{block[1]}\n{_KINDS[kind](*arguments)}\n\n{block[3]}"

    return _BLOCK.sub(fill, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in sorted(DOCS.rglob("*.md")):
        if (text := refreshed(page)) != page.read_text(encoding="utf-8"):
            page.write_text(text, encoding="utf-8")
            print(f"Updated {page.relative_to(ROOT)}")
