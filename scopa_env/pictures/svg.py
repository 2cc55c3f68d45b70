"""Cards as SVG."""

from scopa_env.game.cards import Card
from scopa_env.pictures.pack import HEIGHT, WIDTH, card_drawing
from scopa_env.pictures.shapes import Shape


def _path(shape: Shape) -> str:
    data = "".join(
        ("LQC"[len(segment) - 1] if number else "M")
        + " ".join(f"{round(p.real, 1):g} {round(p.imag, 1):g}" for p in segment)
        for number, segment in enumerate(shape.segments)
    )
    stroke = f' stroke="{shape.stroke}" stroke-width="{shape.width:.2g}"' if shape.stroke else ""
    return f'<path d="{data}{"Z" if shape.fill else ""}" fill="{shape.fill or "none"}"{stroke}/>'


def card_svg(card: int | None) -> str:
    """A card, or for None the back of one, as a self-contained SVG with a viewBox of 120 x 200."""
    paths = "".join(map(_path, card_drawing(None if card is None else Card(card))))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'stroke-linecap="round" stroke-linejoin="round">{paths}</svg>'
    )
