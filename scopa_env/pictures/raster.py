"""Cards as Pillow images."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from PIL import Image, ImageDraw

from scopa_env.game.cards import Card
from scopa_env.pictures.pack import HEIGHT, WIDTH, card_drawing
from scopa_env.pictures.shapes import Shape

# Pillow draws hard edges, so cards are painted this many pixels to the unit and then shrunk.
_FINE = 4
_CURVE_STEPS = 10


def _flatten(shape: Shape) -> Iterator[complex]:
    last = 0j
    for segment in shape.segments:
        steps = _CURVE_STEPS if len(segment) > 1 else 1
        for step in range(1, steps + 1):
            points = [last, *segment]
            while len(points) > 1:
                points = [a + (b - a) * step / steps for a, b in pairwise(points)]
            yield points[0]
        last = segment[-1]


def _paint(pen: ImageDraw.ImageDraw, shape: Shape) -> None:
    points = [(point.real * _FINE, point.imag * _FINE) for point in _flatten(shape)]
    if shape.fill:
        pen.polygon(points, shape.fill)
        points.append(points[0])
    if shape.stroke:
        width = max(1, round(shape.width * _FINE))
        pen.line(points, shape.stroke, width)
        reach = (width - 1) / 2
        for x, y in points if width > 2 else ():
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), shape.stroke)


@cache
def _large(card: Card | None) -> Image.Image:
    image = Image.new("RGBA", (WIDTH * _FINE, HEIGHT * _FINE))
    pen = ImageDraw.Draw(image)
    for shape in card_drawing(card):
        _paint(pen, shape)
    return image.reduce(2)


@cache
def card_image(card: Card | None, width: int) -> Image.Image:
    """A card or its back, with transparent corners. The image is shared: do not change it."""
    return _large(card).resize((width, width * HEIGHT // WIDTH), Image.Resampling.HAMMING)
