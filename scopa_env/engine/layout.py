"""Named slices of a flat vector, declared once for the kernels, the users and the docs."""

from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any


class Layout(Mapping[str, slice]):
    """Maps each part's name to its slice. `size` is the length of the whole vector."""

    def __init__(self, **parts: tuple[int, str]) -> None:
        self._slices: dict[str, slice] = {}
        self._meanings = {name: meaning for name, (_, meaning) in parts.items()}
        self.size = 0
        for name, (length, _) in parts.items():
            self._slices[name] = slice(self.size, self.size + length)
            self.size += length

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
    """Where each part starts, as named constants that compiled code can read."""
    return namedtuple("Starts", list(layout))(*(part.start for part in layout.values()))
