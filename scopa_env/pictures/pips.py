"""The cards from 2 to 7, drawn about their centres."""

from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
from scopa_env.pictures.shapes import Drawing, paired, panel, place, star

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
    return paired(place(suits.leaf(), 4, 0, turn=90)) + suits.flower()


def settebello() -> Drawing:
    """Seven coins on a field of gold, with a sun among them."""
    _, (middle, *others) = _ROUND[7]
    coins = tuple(shape for x, y in others for shape in place(suits.coin(), x, y))
    return (
        panel(58.2, 98.2, 9, ink.PALE_GOLD, ink.DARK_GOLD, 3)
        + place(star(24, 56, 22, ink.WHITE) + star(16, 33, 18, ink.DARK_GOLD), *middle)
        + place(paired(place(_sprig(), 44, 0, 0.9, 90)), 0, 42)
        + coins
        + place(suits.sun(), *middle, 1.35)
    )


def pips(suit: int, rank: int) -> Drawing:
    drawing: Drawing = ()
    if suit in (suits.DENARI, suits.COPPE):
        scale, centres = _ROUND[rank]
        for x, y in centres:
            drawing += place(suits.sign(suit), x, y, scale)
        return drawing + (_sprig() if rank in (2, 4) else ())
    scale, poses = _LONG[rank]
    for number, (x, y, turn) in enumerate(poses):
        brown = suit == suits.BASTONI and number % 2
        pip = suits.cudgel(ink.BROWN, ink.TAN) if brown else suits.sign(suit)
        drawing += place(pip, x, y, scale, turn)
    return drawing + {3: place(_sprig(), 0, 58, 1, 90), 4: _sprig()}.get(rank, ())
