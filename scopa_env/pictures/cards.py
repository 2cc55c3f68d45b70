"""Whole cards: the corner index, the face or the back, and a card as SVG."""

from scopa_env.game.cards import Card
from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
from scopa_env.pictures.figures import figure
from scopa_env.pictures.shapes import (
    Drawing,
    Shape,
    area,
    around,
    disc,
    dot,
    line,
    panel,
    place,
    star,
    symmetric,
)
from scopa_env.pictures.suits import ace, pips, settebello

SUIT_COLOURS = (ink.OCHRE, ink.RED, ink.BLUE, ink.GREEN)
# Pen strokes, 22 high and centred on x = 0, so that no font is needed.
_VALUES = (
    "M-4.5 4.5 L1 0 L1 22 M-4.5 22 L6 22",
    "M-6 5 C-5 -2 6.5 -2 6 6 C5.6 11 -3 15 -6 22 L6.5 22",
    "M-5.5 3 C-2 -2 6 -0.5 5.5 5 Q5 10 -1 10.3 Q6.4 10.5 6.3 16 C6 23 -3 24 -6.3 18.6",
    "M3.5 22 L3.5 0 L-7 15.5 L7 15.5",
    "M5.4 0 L-4 0 L-5.2 10 C1 6 6.4 9.6 6.3 15 C6 23 -3 24 -6 19",
    "M4.4 0.6 C-3 -2 -6.3 6 -6.3 14 C-6.3 25 6.3 24.4 6.3 15 C6.3 7 -4 6.4 -6.2 14",
    "M-6.4 0 L6.4 0 Q-0.5 10 -2 22",
    "M0 10 C-7.4 8.6 -6.6 0 0 0 C6.6 0 7.4 8.6 0 10 C-8.6 12 -8.2 22 0 22 C8.2 22 8.6 12 0 10",
    "M-4.4 21.4 C3 24 6.3 16 6.3 8 C6.3 -3 -6.3 -2.4 -6.3 7 C-6.3 15 4 15.6 6.2 8",
    "M-8 3.4 L-4.6 0 L-4.6 22 M7.6 0 C0.6 0 0.6 22 7.6 22 C14.6 22 14.6 0 7.6 0",
)


def _mark(suit: int) -> Drawing:
    """A suit sign bold enough to be told at a few pixels."""
    coin = dot(0, -1, 6.8, ink.OCHRE) + place(star(4, 5.4, 2, ink.GOLD), 0, -1)
    cup = symmetric("M0 -8 L7.6 -8 Q7.6 1 1.5 2.4 L1.5 5.6 L5.6 7.4 L5.6 9", ink.RED, None)
    sword = symmetric(
        "M0 -11 L2.9 -6 L2.5 3 L6.4 3 L6.4 5.8 L1.5 5.8 L1.5 8.6 L2.5 10 L0 12", ink.BLUE, None
    )
    cudgel = area(
        "M-1.6 12 L-2 2 C-7 -14 7 -14 3 -1 L5.8 -2.4 L6.4 -0.4 L2 3.4 L1.6 12",
        ink.GREEN,
        None,
    )
    return (coin, cup, sword, place(cudgel, turn=14))[suit]


def index(card: Card) -> Drawing:
    """For the top left corner of a card."""
    value = line(_VALUES[card.rank - 1], SUIT_COLOURS[card.suit], 4)
    return place(value, 15, 10.5) + place(_mark(card.suit), 14.5, 48)


WIDTH, HEIGHT = 120, 200
_SETTEBELLO = Card("7D")
_FANTE = 8


def _centred(drawing: Drawing) -> Drawing:
    return place(drawing, WIDTH / 2, HEIGHT / 2)


def _back() -> Drawing:
    """Majolica tiles round a rosette."""
    drawing = panel(54, 94, 6, ink.DARK_BLUE, None) + panel(50, 90, 4, ink.BLUE, ink.PALE_GOLD)
    for row in range(-4, 5):
        for column in range(-2, 3):
            colour = ink.STEEL if (row + column) % 2 else ink.PALE_STEEL
            drawing += place(star(4, 9, 3.2, colour), 19 * column, 19.4 * row)
    return (
        drawing
        + disc(0, 0, 31, ink.DARK_BLUE, ink.PALE_GOLD, 1.4)
        + around(place(suits.leaf(ink.GOLD), 0, -6, 1.3), 8)
        + place(suits.flower(), scale=1.6)
    )


def _face(card: Card) -> Drawing:
    if card.rank >= _FANTE:
        return figure(card.suit, card.rank)
    if card == _SETTEBELLO:
        return _centred(settebello())
    return _centred(ace(card.suit) if card.rank == 1 else pips(card.suit, card.rank))


def card_drawing(card: Card | None) -> Drawing:
    """A whole card, or for None the back."""
    blank = _centred(panel(WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5, 10, ink.PAPER, ink.EDGE))
    if card is None:
        return blank + _centred(_back())
    # There is no second index: upside down, a 9 would read as a 6.
    return blank + _face(card) + index(card)


def _path(shape: Shape) -> str:
    data = "".join(
        ("LQC"[len(segment) - 1] if number else "M")
        + " ".join(f"{round(p.real, 1):g} {round(p.imag, 1):g}" for p in segment)
        for number, segment in enumerate(shape.segments)
    )
    stroke = f' stroke="{shape.stroke}" stroke-width="{shape.width:.2g}"' if shape.stroke else ""
    return f'<path d="{data}{"Z" if shape.fill else ""}" fill="{shape.fill or "none"}"{stroke}/>'


def card_svg(card: int | None) -> str:
    """A card as a self-contained SVG document, with a viewBox of 120 x 200.

    Args:
        card: A `Card` or its id, or None for the back.

    Raises:
        InputError: If it is no card.
    """
    paths = "".join(map(_path, card_drawing(None if card is None else Card(card))))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'stroke-linecap="round" stroke-linejoin="round">{paths}</svg>'
    )
