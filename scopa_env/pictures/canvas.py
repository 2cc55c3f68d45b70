"""Painting with Pillow: cards as images, and smooth boxes, text and cards on a canvas."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from scopa_env.game.cards import Card
from scopa_env.pictures.cards import HEIGHT, WIDTH, card_drawing
from scopa_env.pictures.shapes import Shape

# Pillow draws hard edges, so shapes are painted this many pixels to the unit and then shrunk.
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


CHALK = "#f6efdc"
FADED = "#a9b5a6"
HIGHLIGHT = "#ffd447"
DARK = "#14231c"
SIDE_COLOURS = ("#8fd0ff", "#ffab8a")
_SHADOW = "#0d2e1f"


def card_height(width: int) -> int:
    return width * HEIGHT // WIDTH


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    # Pillow carries this font, so the pictures do not depend on those of the machine.
    return ImageFont.load_default(size)


@lru_cache(maxsize=64)
def _rounded(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * _FINE, height * _FINE))
    corners = (0, 0, mask.width - 1, mask.height - 1)
    ImageDraw.Draw(mask).rounded_rectangle(corners, radius * _FINE, 255)
    return mask.reduce(_FINE)


class Canvas:
    """Boxes and cards are placed by their top left corners."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self._pen = ImageDraw.Draw(image)

    def box(self, x: int, y: int, width: int, height: int, radius: int, colour: str) -> None:
        self.image.paste(colour, (x, y), _rounded(width, height, radius))

    def text(
        self, x: int, y: int, text: str, size: int, colour: str = CHALK, align: str = "l"
    ) -> None:
        """A line whose middle is at y, and whose left, middle or right (l, m, r) is at x."""
        # The font's spaces all but vanish at small sizes.
        spaced = text.replace(" ", "  ") if size < 18 else text
        self._pen.text((x, y), spaced, colour, _font(size), anchor=f"{align}m")

    def card(self, x: int, y: int, card: Card | None, width: int, ring: str | None = None) -> None:
        height, radius = card_height(width), width // 14
        if ring:
            self.box(x - 4, y - 4, width + 8, height + 8, radius + 4, ring)
        else:
            self.box(x - 1, y, width + 3, height + 3, radius + 1, _SHADOW)
        face = card_image(card, width)
        self.image.paste(face, (x, y), face)
