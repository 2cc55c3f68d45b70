"""The corner index: a value over a small suit mark."""

from scopa_env.game.cards import Card
from scopa_env.pictures import palette as ink
from scopa_env.pictures.shapes import Drawing, area, dot, line, place, star, symmetric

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
