"""Smooth boxes, text and cards on an image."""

from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from scopa_env.game.cards import Card
from scopa_env.pictures.pack import HEIGHT, WIDTH
from scopa_env.pictures.raster import card_image

CHALK = "#f6efdc"
FADED = "#a9b5a6"
HIGHLIGHT = "#ffd447"
DARK = "#14231c"
SIDE_COLOURS = ("#8fd0ff", "#ffab8a")
_SHADOW = "#0d2e1f"
_FINE = 4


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
