"""Find the public names that the API reference leaves out or does not explain."""

import re
from collections.abc import Iterator
from pathlib import Path

import griffe

# A name is public if one of these modules has it in `__all__`.
PUBLIC_MODULES = (
    "scopa_env",
    "scopa_env.players",
    "scopa_env.pictures",
    "scopa_env.adapters",
    "scopa_env.adapters.openspiel",
    "scopa_env.adapters.rllib",
    "scopa_env.adapters.sb3",
    "scopa_env.adapters.tianshou",
    "scopa_env.adapters.torchrl",
    "agents",
    "agents.search",
)
# Private members, and the methods through which an object pickles itself.
HIDDEN = "^_|^(to_data|from_data|load_data|keywords|public_name|data_version)$"


def _explained(name: str, owner: griffe.Object | griffe.Alias) -> bool:
    """Whether a class or one of its bases has a docstring for a member, or lists it in its own."""
    return any(
        (name in kind.members and kind.members[name].docstring)
        or (kind.docstring and re.search(rf"^ +{name}:", kind.docstring.value, re.M))
        for kind in (owner, *owner.mro())  # type: ignore[union-attr]
    )


def undocumented(root: Path, pages: Path) -> Iterator[str]:
    """A message for each gap. The source under `root` is read, and not imported.

    Args:
        root: The folder that holds the packages.
        pages: The folder of the reference, whose pages show an object with a line `::: NAME`.
    """
    loader = griffe.GriffeLoader(search_paths=[root])
    for package in ("scopa_env", "agents"):
        loader.load(package)
    objects = loader.modules_collection
    text = "\n".join(page.read_text(encoding="utf-8") for page in sorted(pages.glob("*.md")))
    options = dict(re.findall(r"^::: (\S+)((?:\n .*)*)", text, re.M))
    shown = {name: objects[name] for name in options}
    covered = {found.canonical_path for found in shown.values()}
    for module in PUBLIC_MODULES:
        for name in objects[module].exports:
            if objects[f"{module}.{name}"].canonical_path not in covered:
                yield f"{module}.{name} is public, but on no page. Add `::: {module}.{name}`."
    for name, found in shown.items():
        if not found.docstring:
            yield f"{name} has no docstring."
        with_members = found.is_class and "members: false" not in options[name]
        for member in found.all_members if with_members else ():
            if not re.search(HIDDEN, member) and not _explained(member, found):
                yield f"{name}.{member} has no docstring."
