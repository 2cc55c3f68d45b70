"""The four aces, drawn about their centres."""

from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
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
    symmetric,
)


def _laurel() -> Drawing:
    """Two branches that rise from the origin."""
    branch = line("M-5 5 C18 -4 34 -18 37 -48", ink.DARK_BROWN, 1.5)
    for x, y, turn in ((10, -2, 58), (20, -10, 46), (28, -20, 32), (34, -33, 16)):
        branch += place(suits.leaf(), x, y, 0.85, turn + 32)
        branch += place(suits.leaf(ink.PALE_GREEN), x, y, 0.85, turn - 38)
    return paired(branch + place(suits.leaf(), 36.6, -45, 0.9, 4))


def _denari() -> Drawing:
    return (
        place(_laurel(), 0, 70, 0.86)
        + place(suits.flower(), 0, 72, 1.2)
        + place(suits.crown(), 0, -43, 1.6)
        + disc(0, -1, 39, ink.GOLD, width=1.3)
        + place(around(dot(0, -35.3, 1.6, ink.OCHRE), 28), 0, -1)
        + place(suits.sun(), 0, -1, 1.98)
    )


def _coppe() -> Drawing:
    handle = cord("M28 -18 C50 -34 54 -2 34 8 C26 13 28 22 35 19", ink.GOLD, 3.2)
    flutes = line("M8 4 Q7 20 3 28 M19 3 Q16 19 7 27", width=0.8)
    ribs = line("M2 -62 Q10 -52 11 -36 M4 -62 Q20 -54 22 -36", ink.PALE_GOLD, 1.3)
    return (
        paired(handle + place(suits.leaf(), 4, 57, 1.3, 58))
        + symmetric("M0 24 L5 24 L4 52 Q8 68 26 72 L26 78", ink.GOLD, width=1.2)
        + symmetric("M0 71 L27 71 L29 80", ink.RED, width=1.2)
        + paired(dot(10, 75.5, 1.7, ink.PALE_GOLD) + dot(20, 75.5, 1.7, ink.PALE_GOLD))
        + dot(0, 75.5, 1.7, ink.PALE_GOLD)
        + paired(line("M2 55 Q4 66 11 70", ink.OCHRE))
        + oval(0, 41, 11, 6.5, ink.GREEN)
        + oval(0, 41, 4, 6.5, ink.PALE_GREEN, width=0.7)
        + symmetric("M0 -30 L33 -30 C34 4 26 25 0 30", ink.RED, width=1.2)
        + symmetric("M0 4 Q18 4 30.4 0 Q23 26 0 30", ink.GOLD)
        + paired(flutes + place(suits.leaf(ink.PALE_GREEN), 11, -12, 1, 90))
        + place(suits.coin(), 0, -12, 0.72)
        + symmetric("M0 -64 C16 -62 29 -50 30 -34", ink.BLUE, width=1.2)
        + paired(ribs)
        + line("M0 -62 L0 -36", ink.PALE_GOLD, 1.3)
        + cord("M-33 -32 L33 -32", ink.GOLD, 5.5)
        + symmetric("M0 -85 Q3 -79 5 -76 Q8 -70 2.5 -66 L8 -62", ink.GOLD)
        + dot(0, -73, 2, ink.RED)
    )


def _spade() -> Drawing:
    return (
        place(_laurel(), 0, 32, 1.05)
        + place(suits.sword(), 0, 1, 2.35)
        + place(suits.crown(), 0, -22, 1.4)
        + paired(cord("M19 38 C28 28 34 42 26 45", ink.GOLD, 2.6))
        + place(suits.flower(), 0, 45.7, 1.15)
    )


def _bastoni() -> Drawing:
    foliage: Drawing = ()
    for x, y, turn in ((20, -30, 50), (-14, 2, -48), (8, 40, 62), (-16, -42, -40)):
        for spread, colour in ((-38, ink.PALE_GREEN), (38, ink.PALE_GREEN), (0, ink.GREEN)):
            foliage += place(suits.leaf(colour), x, y, 1.15 if spread else 1.5, turn + spread)
    ribbon = area(
        "M-10 14 Q0 14 10 6 L9 15 Q0 23 -9 23 M-8 30 Q0 30 8.6 23 L8 31 Q0 38 -7.6 38 "
        "M-7.6 32 C-24 32 -18 50 -34 54 L-29 57 L-31 63 C-12 58 -20 40 -7.6 38",
        ink.RED,
    )
    return place(foliage + place(suits.cudgel(ink.BROWN, ink.TAN), scale=2.25) + ribbon, turn=7)


def ace(suit: int) -> Drawing:
    return (_denari, _coppe, _spade, _bastoni)[suit]()
