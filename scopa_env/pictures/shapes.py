"""Vector drawings. A point is the complex number x + yj, with y growing downwards."""

import cmath
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from scopa_env.pictures.palette import INK

# The points that follow the last one: one for a line, two or three for a Bézier curve.
Segment = tuple[complex, ...]
# How far the handles of a quarter circle reach, as a share of the radius.
_HANDLE = 0.5523


class Shape(NamedTuple):
    """One path, whose first segment is its starting point. It is closed if it has a fill."""

    segments: tuple[Segment, ...]
    fill: str | None
    stroke: str | None
    width: float


# Painted in order, so `a + b` lays b over a.
Drawing = tuple[Shape, ...]


def _parse(path: str) -> list[tuple[Segment, ...]]:
    """The subpaths of SVG path data that uses only M, L, Q and C, one segment to each letter."""
    subpaths: list[list[Segment]] = []
    for letter, text in re.findall(r"([MLQC])([^MLQC]+)", path):
        numbers = [float(number) for number in text.split()]
        if letter == "M":
            subpaths.append([])
        subpaths[-1].append(tuple(map(complex, numbers[::2], numbers[1::2])))
    return [tuple(segments) for segments in subpaths]


def area(path: str, fill: str, stroke: str | None = INK, width: float = 1) -> Drawing:
    return tuple(Shape(segments, fill, stroke, width) for segments in _parse(path))


def line(path: str, stroke: str = INK, width: float = 1) -> Drawing:
    return tuple(Shape(segments, None, stroke, width) for segments in _parse(path))


def cord(path: str, colour: str, width: float) -> Drawing:
    """A thick line with an outline."""
    return line(path, INK, width + 1.8) + line(path, colour, width)


def symmetric(half: str, fill: str, stroke: str | None = INK, width: float = 1) -> Drawing:
    """An area made of a path and its mirror image across x = 0."""
    (out,) = _parse(half)
    back = [(*out[n][-2::-1], out[n - 1][-1]) for n in range(len(out) - 1, 0, -1)]
    mirror = (tuple(-p.conjugate() for p in segment) for segment in [out[-1][-1:], *back])
    return (Shape((*out, *mirror), fill, stroke, width),)


def polygon(points: Sequence[complex], fill: str, stroke: str | None, width: float = 1) -> Drawing:
    return (Shape(tuple((point,) for point in points), fill, stroke, width),)


def star(
    rays: int, outer: float, inner: float, fill: str, stroke: str | None = None, width: float = 1
) -> Drawing:
    tips = [-1j * cmath.rect((outer, inner)[n % 2], math.pi * n / rays) for n in range(2 * rays)]
    return polygon(tips, fill, stroke, width)


def oval(
    x: float, y: float, rx: float, ry: float, fill: str, stroke: str | None = INK, width: float = 1
) -> Drawing:
    quarter = (1 + _HANDLE * 1j, _HANDLE + 1j, 1j)
    circle = [(1 + 0j,), *(tuple(point * 1j**n for point in quarter) for n in range(4))]
    segments = (tuple(complex(x + rx * p.real, y + ry * p.imag) for p in arc) for arc in circle)
    return (Shape(tuple(segments), fill, stroke, width),)


def disc(
    x: float, y: float, radius: float, fill: str, stroke: str | None = INK, width: float = 1
) -> Drawing:
    return oval(x, y, radius, radius, fill, stroke, width)


def dot(x: float, y: float, radius: float, fill: str = INK) -> Drawing:
    return disc(x, y, radius, fill, None)


def panel(
    x: float, y: float, radius: float, fill: str, stroke: str | None, width: float = 1
) -> Drawing:
    """A rounded rectangle that reaches x and y to both sides of the origin."""
    edge, side = x - radius, y - radius
    half = f"M0 {-y} L{edge} {-y} Q{x} {-y} {x} {-side} L{x} {side} Q{x} {y} {edge} {y}"
    return symmetric(half, fill, stroke, width)


def place(
    drawing: Drawing,
    x: float = 0,
    y: float = 0,
    scale: float = 1,
    turn: float = 0,
    *,
    flip: bool = False,
) -> Drawing:
    """A drawing flipped left to right, scaled, turned clockwise by degrees, then moved."""
    factor, shift = cmath.rect(scale, math.radians(turn)), complex(x, y)

    def move(segment: Segment) -> Segment:
        return tuple((-p.conjugate() if flip else p) * factor + shift for p in segment)

    return tuple(
        shape._replace(segments=tuple(map(move, shape.segments)), width=shape.width * scale)
        for shape in drawing
    )


def paired(drawing: Drawing) -> Drawing:
    """A drawing and its mirror image across x = 0."""
    return drawing + place(drawing, flip=True)


def around(drawing: Drawing, times: int) -> Drawing:
    """A drawing repeated round the origin."""
    return tuple(shape for n in range(times) for shape in place(drawing, turn=360 * n / times))
