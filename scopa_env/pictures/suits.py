"""The four suit signs and the ornaments that go with them, each drawn about the origin."""

from scopa_env.pictures import palette as ink
from scopa_env.pictures.shapes import (
    Drawing,
    area,
    around,
    cord,
    disc,
    dot,
    line,
    oval,
    paired,
    place,
    star,
    symmetric,
)

DENARI, COPPE, SPADE, BASTONI = range(4)


def leaf(colour: str = ink.GREEN) -> Drawing:
    """It grows upwards from the origin."""
    blade = symmetric("M0 0 C6 -4 5 -11 0 -17", colour, width=0.8)
    return blade + line("M0 -1 L0 -11", width=0.5)


def flower() -> Drawing:
    return around(disc(0, -3.4, 2.6, ink.RED, width=0.6), 5) + disc(0, 0, 2, ink.GOLD, width=0.6)


def crown() -> Drawing:
    """Its band rests on the origin."""
    return (
        symmetric("M0 -15 Q9 -15 11 -5", ink.RED)
        + symmetric("M0 -18 L4 -9 L8 -15 L9 -8 L15 -14 L11 -2", ink.GOLD)
        + symmetric("M0 -5 Q7 -5 12 -3.5 L11 1.5 Q6 0 0 0", ink.DARK_GOLD)
        + paired(disc(15, -14.5, 1.6, ink.WHITE, width=0.7) + dot(6.5, -2, 1.2, ink.WHITE))
        + disc(0, -19, 2, ink.WHITE, width=0.7)
        + dot(0, -2.5, 1.6, ink.RED)
    )


def coin() -> Drawing:
    petal = symmetric("M0 -2 Q4.5 -7 0 -11", ink.DARK_GOLD, ink.OCHRE, 0.5)
    return (
        disc(0, 0, 16, ink.GOLD, width=1.1)
        + star(16, 15, 11.6, ink.DARK_GOLD)
        + disc(0, 0, 11.6, ink.PALE_GOLD, width=0.7)
        + around(petal, 8)
        + disc(0, 0, 3.4, ink.RED, width=0.7)
    )


def sun() -> Drawing:
    """A coin with a face."""
    eye = line("M1.6 -4 Q3.8 -5.4 6 -3.6", width=0.5) + oval(3.7, -1.8, 1, 1.2, ink.INK, None)
    return (
        disc(0, 0, 16, ink.GOLD, width=0.8)
        + disc(0, 0, 14.6, ink.RED, width=0.4)
        + star(16, 14.4, 9, ink.GOLD)
        + disc(0, 0, 9.4, ink.PALE_GOLD, width=0.5)
        + paired(eye + dot(5.6, 2.2, 1.7, ink.BLUSH))
        + line("M0 -2 L-1.1 2 L0.6 2.2", width=0.5)
        + line("M-3 4.6 Q0 7 3 4.6", ink.RED, 0.8)
    )


def cup() -> Drawing:
    return (
        symmetric("M0 2 L2.4 2 L2.4 11 Q4 15 10 16.5 L10 19.5", ink.GOLD)
        + symmetric("M0 16.5 L10 16.5 L10 19.5", ink.RED, width=0.8)
        + oval(0, 8.5, 4.6, 2.3, ink.GREEN, width=0.8)
        + symmetric("M0 -16 L14 -16 C14 -4 10 3 0 5", ink.RED)
        + symmetric("M0 -5 L12 -5.5 Q9 3.4 0 5", ink.GOLD, width=0.8)
        + paired(line("M6.5 -5 Q5.5 1 2.5 4.2", width=0.6) + dot(7.2, -9.6, 1.4, ink.PALE_GOLD))
        + line("M0 -5 L0 4.5", width=0.6)
        + dot(0, -9.2, 1.8, ink.PALE_GOLD)
        + oval(0, -16, 14.6, 3.4, ink.GOLD)
        + oval(0, -16.2, 11, 1.6, ink.DARK_RED, None)
    )


def sword() -> Drawing:
    """Point upwards."""
    return (
        symmetric("M0 -38 Q5.4 -29 5 -22 L4 18", ink.PALE_STEEL, None)
        + area("M0 -38 Q5.4 -29 5 -22 L4 18 L0 18", ink.STEEL, None)
        + line("M-4 18 L-5 -22 Q-5.4 -29 0 -38 Q5.4 -29 5 -22 L4 18", ink.DARK_BLUE, 1.1)
        + line("M0 -28 L0 16", ink.BLUE, 1)
        + symmetric("M0 19 L2.2 19 Q3.4 26 2 32", ink.RED, width=0.8)
        + line("M-2.4 24.5 L2.6 23.5 M-2.4 28.5 L2.4 27.5", width=0.6)
        + cord("M-8.4 16 Q-6 19.5 0 19 Q6 19.5 8.4 16", ink.GOLD, 2.4)
        + disc(0, 19, 2.8, ink.GOLD, width=0.8)
        + disc(0, 34, 3.4, ink.GOLD, width=0.8)
    )


def cudgel(wood: str = ink.GREEN, light: str = ink.PALE_GREEN) -> Drawing:
    """Thick end upwards."""
    trunk = (
        "M-3 35 Q-2 20 -4 8 L-8 2 L-5.6 0 L-4.6 1 Q-5 -10 -7 -18 C-11 -30 -7 -37 0 -37 "
        "C8 -37 10 -30 7.4 -20 L6.6 -14 L9.6 -16 L10.4 -12.4 L5.4 -6 Q3.4 6 3.4 14 "
        "Q2.6 26 3.6 35 Q0 38 -3 35"
    )
    return (
        place(leaf(ink.RED), 3, 17, 0.7, 35)
        + area(trunk, wood)
        + area("M-2 -33 Q-7 -30 -4 -19 Q-1.6 -6 -1 14 Q0.4 -8 -1 -20 Q-2 -28 -2 -33", light, None)
        + oval(3, -25, 1.8, 2.8, ink.GOLD, width=0.7)
        + oval(1.6, -3, 1.1, 1.9, ink.GOLD, width=0.6)
        + line("M2.6 -18 L2.2 -11 M0.6 18 L0.6 27", width=0.6)
        + oval(0.3, 35.4, 3.4, 1.8, ink.GOLD, width=0.8)
    )


def sign(suit: int) -> Drawing:
    return (coin, cup, sword, cudgel)[suit]()
