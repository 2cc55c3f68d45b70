"""The suit signs with their ornaments, and the cards from 1 to 7. Each is centred on the origin."""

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
    panel,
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


# The aces


def _laurel() -> Drawing:
    """Two branches that rise from the origin."""
    branch = line("M-5 5 C18 -4 34 -18 37 -48", ink.DARK_BROWN, 1.5)
    for x, y, turn in ((10, -2, 58), (20, -10, 46), (28, -20, 32), (34, -33, 16)):
        branch += place(leaf(), x, y, 0.85, turn + 32)
        branch += place(leaf(ink.PALE_GREEN), x, y, 0.85, turn - 38)
    return paired(branch + place(leaf(), 36.6, -45, 0.9, 4))


def _ace_of_denari() -> Drawing:
    return (
        place(_laurel(), 0, 70, 0.86)
        + place(flower(), 0, 72, 1.2)
        + place(crown(), 0, -43, 1.6)
        + disc(0, -1, 39, ink.GOLD, width=1.3)
        + place(around(dot(0, -35.3, 1.6, ink.OCHRE), 28), 0, -1)
        + place(sun(), 0, -1, 1.98)
    )


def _ace_of_coppe() -> Drawing:
    handle = cord("M28 -18 C50 -34 54 -2 34 8 C26 13 28 22 35 19", ink.GOLD, 3.2)
    flutes = line("M8 4 Q7 20 3 28 M19 3 Q16 19 7 27", width=0.8)
    ribs = line("M2 -62 Q10 -52 11 -36 M4 -62 Q20 -54 22 -36", ink.PALE_GOLD, 1.3)
    return (
        paired(handle + place(leaf(), 4, 57, 1.3, 58))
        + symmetric("M0 24 L5 24 L4 52 Q8 68 26 72 L26 78", ink.GOLD, width=1.2)
        + symmetric("M0 71 L27 71 L29 80", ink.RED, width=1.2)
        + paired(dot(10, 75.5, 1.7, ink.PALE_GOLD) + dot(20, 75.5, 1.7, ink.PALE_GOLD))
        + dot(0, 75.5, 1.7, ink.PALE_GOLD)
        + paired(line("M2 55 Q4 66 11 70", ink.OCHRE))
        + oval(0, 41, 11, 6.5, ink.GREEN)
        + oval(0, 41, 4, 6.5, ink.PALE_GREEN, width=0.7)
        + symmetric("M0 -30 L33 -30 C34 4 26 25 0 30", ink.RED, width=1.2)
        + symmetric("M0 4 Q18 4 30.4 0 Q23 26 0 30", ink.GOLD)
        + paired(flutes + place(leaf(ink.PALE_GREEN), 11, -12, 1, 90))
        + place(coin(), 0, -12, 0.72)
        + symmetric("M0 -64 C16 -62 29 -50 30 -34", ink.BLUE, width=1.2)
        + paired(ribs)
        + line("M0 -62 L0 -36", ink.PALE_GOLD, 1.3)
        + cord("M-33 -32 L33 -32", ink.GOLD, 5.5)
        + symmetric("M0 -85 Q3 -79 5 -76 Q8 -70 2.5 -66 L8 -62", ink.GOLD)
        + dot(0, -73, 2, ink.RED)
    )


def _ace_of_spade() -> Drawing:
    return (
        place(_laurel(), 0, 32, 1.05)
        + place(sword(), 0, 1, 2.35)
        + place(crown(), 0, -22, 1.4)
        + paired(cord("M19 38 C28 28 34 42 26 45", ink.GOLD, 2.6))
        + place(flower(), 0, 45.7, 1.15)
    )


def _ace_of_bastoni() -> Drawing:
    foliage: Drawing = ()
    for x, y, turn in ((20, -30, 50), (-14, 2, -48), (8, 40, 62), (-16, -42, -40)):
        for spread, colour in ((-38, ink.PALE_GREEN), (38, ink.PALE_GREEN), (0, ink.GREEN)):
            foliage += place(leaf(colour), x, y, 1.15 if spread else 1.5, turn + spread)
    ribbon = area(
        "M-10 14 Q0 14 10 6 L9 15 Q0 23 -9 23 M-8 30 Q0 30 8.6 23 L8 31 Q0 38 -7.6 38 "
        "M-7.6 32 C-24 32 -18 50 -34 54 L-29 57 L-31 63 C-12 58 -20 40 -7.6 38",
        ink.RED,
    )
    return place(foliage + place(cudgel(ink.BROWN, ink.TAN), scale=2.25) + ribbon, turn=7)


def ace(suit: int) -> Drawing:
    return (_ace_of_denari, _ace_of_coppe, _ace_of_spade, _ace_of_bastoni)[suit]()


# The cards from 2 to 7


# By rank: the scale, then each pip's centre.
_ROUND: dict[int, tuple[float, list[tuple[float, float]]]] = {
    2: (1.7, [(0, -46), (0, 46)]),
    3: (1.35, [(0, -58), (0, 0), (0, 58)]),
    4: (1.08, [(x, y) for y in (-42, 42) for x in (-19, 19)]),
    5: (1.06, [(0, 0), *((x, y) for y in (-52, 52) for x in (-18.5, 18.5))]),
    6: (1.06, [(x, y) for y in (-54, 0, 54) for x in (-18, 18)]),
    7: (1.0, [(0, -25), *((x, y) for y in (-68, 19, 66) for x in (-18, 18))]),
}
# By rank: the scale, then each pip's centre and turn.
_LONG = {
    2: (1.95, [(-16, 0, 0), (18, 0, 180)]),
    3: (1.5, [(-29, 26, -3), (0, -28, 0), (29, 26, 3)]),
    4: (1.08, [(x, y, 0) for y in (-47, 47) for x in (-19, 19)]),
    5: (1.0, [(0, 0, 90), *((x, y, 0) for y in (-50, 50) for x in (-17, 17))]),
    6: (1.04, [(x, y, 0) for y in (-45, 45) for x in (-22, 0, 22)]),
    7: (1.0, [(0, 0, 90), *((x, y, 0) for y in (-51, 51) for x in (-22, 0, 22))]),
}


def _sprig() -> Drawing:
    return paired(place(leaf(), 4, 0, turn=90)) + flower()


def settebello() -> Drawing:
    """Seven coins on a field of gold, with a sun among them."""
    _, (middle, *others) = _ROUND[7]
    coins = tuple(shape for x, y in others for shape in place(coin(), x, y))
    return (
        panel(58.2, 98.2, 9, ink.PALE_GOLD, ink.DARK_GOLD, 3)
        + place(star(24, 56, 22, ink.WHITE) + star(16, 33, 18, ink.DARK_GOLD), *middle)
        + place(paired(place(_sprig(), 44, 0, 0.9, 90)), 0, 42)
        + coins
        + place(sun(), *middle, 1.35)
    )


def pips(suit: int, rank: int) -> Drawing:
    drawing: Drawing = ()
    if suit in (DENARI, COPPE):
        scale, centres = _ROUND[rank]
        for x, y in centres:
            drawing += place(sign(suit), x, y, scale)
        return drawing + (_sprig() if rank in (2, 4) else ())
    scale, poses = _LONG[rank]
    for number, (x, y, turn) in enumerate(poses):
        brown = suit == BASTONI and number % 2
        pip = cudgel(ink.BROWN, ink.TAN) if brown else sign(suit)
        drawing += place(pip, x, y, scale, turn)
    return drawing + {3: place(_sprig(), 0, 58, 1, 90), 4: _sprig()}.get(rank, ())
