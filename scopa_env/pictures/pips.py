"""The cards from 2 to 7, drawn about their centres."""

from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
from scopa_env.pictures.shapes import Drawing, area, cord, paired, panel, place, star, symmetric

# By rank: the scale, then each pip's centre.
_ROUND = {
    2: (1.75, [(0, -40), (0, 40)]),
    3: (1.45, [(0, -56), (0, 0), (0, 56)]),
    4: (1.12, [(x, y) for y in (-34, 34) for x in (-19.5, 19.5)]),
    5: (1.06, [(0, 0), *((x, y) for y in (-48, 48) for x in (-18, 18))]),
    6: (1.06, [(x, y) for y in (-54, 0, 54) for x in (-18, 18)]),
    7: (1.0, [(0, -26), *((x, y) for y in (-63, 15, 62) for x in (-17.5, 17.5))]),
}
# By rank: the scale, then each pip's centre and turn.
_LONG = {
    2: (1.75, [(-15, 0, 0), (15, 0, 180)]),
    3: (1.85, [(0, 0, -21), (0, 0, 21), (0, 0, 0)]),
    4: (1.1, [(x, y, 0) for y in (-45, 45) for x in (-17, 17)]),
    5: (1.0, [(0, 0, 90), *((x, y, 0) for y in (-50, 50) for x in (-17, 17))]),
    6: (1.04, [(x, y, 0) for y in (-45, 45) for x in (-22, 0, 22)]),
    7: (1.0, [(0, 0, 90), *((x, y, 0) for y in (-51, 51) for x in (-22, 0, 22))]),
}


def _sprig() -> Drawing:
    return paired(place(suits.leaf(), 4, 0, turn=90)) + suits.flower()


def _bow() -> Drawing:
    tail = area("M0 0 Q14 6 24 20 L17 18 L16 25 Q10 10 0 0", ink.RED)
    loop = area("M0 0 C12 -18 34 -10 24 0 Q16 6 0 0", ink.RED)
    knot = symmetric("M0 -6 L11 -5 Q13 0 11 5 L0 6", ink.GOLD)
    return paired(tail + loop + cord("M10 -3 L19 -5", ink.DARK_RED, 0.1)) + knot + suits.flower()


def settebello() -> Drawing:
    """Seven coins on a field of gold, with a sun among them."""
    _, (middle, *others) = _ROUND[7]
    coins = tuple(shape for x, y in others for shape in place(suits.coin(), x, y))
    return (
        panel(56, 96, 7, ink.PALE_GOLD, ink.RED, 2)
        + place(star(16, 38, 19, ink.WHITE) + star(8, 30, 15, ink.GOLD), *middle)
        + coins
        + place(suits.sun(), *middle, 1.25)
    )


def pips(suit: int, rank: int) -> Drawing:
    drawing: Drawing = ()
    if suit in (suits.DENARI, suits.COPPE):
        scale, centres = _ROUND[rank]
        for x, y in centres:
            drawing += place(suits.sign(suit), x, y, scale * (0.92 if rank < 4 else 1))
        return drawing + (_sprig() if rank in (2, 4) else ())
    scale, poses = _LONG[rank]
    for number, (x, y, turn) in enumerate(poses):
        brown = suit == suits.BASTONI and number % 2
        pip = suits.cudgel(ink.BROWN, ink.TAN) if brown else suits.sign(suit)
        drawing += place(pip, x, y, scale, turn)
    return drawing + {3: _bow(), 4: _sprig()}.get(rank, ())
