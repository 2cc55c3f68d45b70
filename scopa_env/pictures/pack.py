"""Each whole card, and the back."""

from scopa_env.game.cards import Card
from scopa_env.pictures import palette as ink
from scopa_env.pictures import suits
from scopa_env.pictures.aces import ace
from scopa_env.pictures.figures import figure
from scopa_env.pictures.index import index
from scopa_env.pictures.pips import pips, settebello
from scopa_env.pictures.shapes import Drawing, around, disc, panel, place, star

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
    blank = _centred(panel(WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5, 10, ink.PAPER, ink.EDGE))
    if card is None:
        return blank + _centred(_back())
    # There is no second index: upside down, a 9 would read as a 6.
    return blank + _face(card) + index(card)
