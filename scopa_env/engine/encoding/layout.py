"""Named slices of a flat vector, and the compiled functions that write cards into them."""

from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any

from scopa_env.arrays import Floats
from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.compiling.intrinsics import spreader, value_spreader
from scopa_env.engine.rules.bits import (
    CARDS,
)


class Layout(Mapping[str, slice]):
    """The named parts of a flat vector: `layout["hand"]` is a slice. It prints as a table.

    Attributes:
        size: The length of the whole vector.
    """

    def __init__(self, **parts: tuple[int | str, str]) -> None:
        """A part is its length, or the names of its entries in one text, and its meaning."""
        self._parts = parts
        self._slices: dict[str, slice] = {}
        self._meanings = {name: meaning for name, (_, meaning) in parts.items()}
        self._starts: dict[str, int] = {}
        self.size = 0
        for name, (shape, _) in parts.items():
            entries = shape.split() if isinstance(shape, str) else []
            length = shape if isinstance(shape, int) else len(entries)
            self._slices[name] = slice(self.size, self.size + length)
            self._starts[name] = self.size
            self._starts |= {f"{name}_{entry}": at for at, entry in enumerate(entries, self.size)}
            self.size += length

    def parts(self, names: str) -> dict[str, tuple[int | str, str]]:
        """Some parts as they were declared, for another layout to have too."""
        return {name: self._parts[name] for name in names.split()}

    def __getitem__(self, name: str) -> slice:
        return self._slices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slices)

    def __len__(self) -> int:
        return len(self._slices)

    def __str__(self) -> str:
        """The layout as a Markdown table."""
        rows = [
            f"| `{name}` | {part.start}:{part.stop} | {self._meanings[name]} |"
            for name, part in self.items()
        ]
        return "\n".join(["| part | slice | meaning |", "|---|---|---|", *rows])


def starts(layout: Layout) -> Any:
    """Where each part and each named entry (`part_entry`) is, as constants for compiled code."""
    return namedtuple("Starts", list(layout._starts))(**layout._starts)


spread = spreader(CARDS)
# Like `spread`, with each card's own value in place of 1.
spread_values = value_spreader(CARDS)


@inline
def clear(row: Floats, start: int, stop: int) -> None:
    part = row[start:stop]
    for place in range(len(part)):
        part[place] = 0
