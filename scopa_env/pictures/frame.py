"""A whole frame: the felt with the hands and the table, and the scoreboard beside it."""

import math
from functools import cache

from PIL import Image

from scopa_env.engine.rules.sizes import never_dealt, seat_after, side_of
from scopa_env.pictures import scoreboard
from scopa_env.pictures.canvas import CHALK, DARK, HIGHLIGHT, SIDE_COLOURS, Canvas, card_height
from scopa_env.pictures.scene import Scene

# Multiples of 16, which every video codec takes.
SIZE = (960, 640)
_FELT_WIDTH = 744
_MIDDLE_X, _MIDDLE_Y = _FELT_WIDTH // 2, 312
_TABLE_WIDTH, _TABLE_HEIGHT = 528, 304
_GAP = 8
# How far a card that is being played sticks out of its hand.
_LIFT = 14
_WOOD, _DARK_WOOD = "#7a4a26", "#3d2412"
_FELT, _LIGHT_FELT, _SEAM = "#1b6140", "#20704a", "#3c8a61"


@cache
def _furniture() -> Image.Image:
    canvas = Canvas(Image.new("RGB", SIZE, DARK))
    for inset, colour in ((0, _DARK_WOOD), (2, _WOOD), (8, _DARK_WOOD), (10, _FELT)):
        canvas.box(inset, inset, _FELT_WIDTH - 2 * inset, SIZE[1] - 2 * inset, 26 - inset, colour)
    for margin, colour in ((6, _SEAM), (4, _LIGHT_FELT)):
        x, y = _TABLE_WIDTH // 2 + margin, _TABLE_HEIGHT // 2 + margin
        canvas.box(_MIDDLE_X - x, _MIDDLE_Y - y, 2 * x, 2 * y, 24 + margin, colour)
    return canvas.image


def _name_plate(canvas: Canvas, scene: Scene, seat: int, x: int, y: int, *, stacked: bool) -> None:
    """The seat's name, with its tags beside it or, if stacked, under it."""
    view = scene.view
    tags = [(f"Seat {seat}", DARK, SIDE_COLOURS[side_of(seat)])]
    if seat == seat_after(view.rules, view.leader, -1):
        tags.append(("dealer", CHALK, DARK))
    if seat == view.to_move:
        tags.append(("to play", HIGHLIGHT, DARK))
    places = [(0, 0), (0, 23), (0, 46)] if stacked else [(0, 0), (72, 0), (-72, 0)]
    for (text, ground, colour), (right, down) in zip(tags, places, strict=False):
        canvas.box(x + right - 33, y + down - 10, 66, 20, 10, ground)
        canvas.text(x + right, y + down, text, 15, colour, "m")


def _hand(canvas: Canvas, scene: Scene, seat: int) -> None:
    hand, seats = scene.hands[seat], scene.view.rules.seats
    # Play goes anticlockwise.
    edge = ("bottom", "right", "top", "left")[(seat - scene.view.seat) % seats * 4 // seats]
    playing = [card is not None and card == scene.pending for card in hand]
    if edge in ("bottom", "top"):
        width, y, plate, lift = (72, 482, 617, -_LIFT) if edge == "bottom" else (60, 42, 26, _LIFT)
        step = width + _GAP if len(hand) <= 6 else width * 3 // 4
        x = _MIDDLE_X - (width + step * (len(hand) - 1)) // 2
        corners = [(x + step * n, y + lift * out) for n, out in enumerate(playing)]
        _name_plate(canvas, scene, seat, _MIDDLE_X, plate, stacked=False)
    else:
        width, step = 60, 30
        x, lift = (24, _LIFT) if edge == "left" else (_FELT_WIDTH - 24 - width, -_LIFT)
        corners = [(x + lift * out, 202 + step * n) for n, out in enumerate(playing)]
        _name_plate(canvas, scene, seat, x + width // 2, 138, stacked=True)
    for card, corner, out in zip(hand, corners, playing, strict=True):
        canvas.card(*corner, card, width, HIGHLIGHT if out else None)


def _pack(canvas: Canvas, size: int, spare: int) -> None:
    for layer in range(math.ceil(size / 10)):
        canvas.card(24 + 3 * layer, 28 - 3 * layer, None, 48)
    if size:
        canvas.text(92, 54, str(size), 20)
        canvas.text(92, 74, "to deal" if size > spare else "unused", 14)


def _table(canvas: Canvas, scene: Scene) -> None:
    """The cards face up, as large as lets them all lie side by side."""
    cards = sorted(scene.view.table, key=lambda card: card.rank)
    rings = dict.fromkeys(scene.touched, HIGHLIGHT)
    if scene.pending is None:
        rings = {play.card: SIDE_COLOURS[side_of(play.seat)] for play in scene.view.history[-1:]}
    for width in (78, 66, 54, 48, 39):
        across, down = width + _GAP, card_height(width) + _GAP
        rows = math.ceil(len(cards) / (_TABLE_WIDTH // across))
        if rows * down <= _TABLE_HEIGHT:
            break
    for row in range(rows):
        line = cards[len(cards) * row // rows : len(cards) * (row + 1) // rows]
        x = _MIDDLE_X - (len(line) * across - _GAP) // 2
        y = _MIDDLE_Y - (rows * down - _GAP) // 2 + row * down
        for number, card in enumerate(line):
            canvas.card(x + number * across, y, card, width, rings.get(card))


def draw_frame(scene: Scene) -> Image.Image:
    canvas, view = Canvas(_furniture().copy()), scene.view
    _pack(canvas, scene.pack, never_dealt(scene.view.rules))
    if view.to_move is None:
        scoreboard.draw_points(canvas, scene, _MIDDLE_X, _MIDDLE_Y)
    elif view.history and view.history[-1].scopa:
        canvas.text(_MIDDLE_X, _MIDDLE_Y, "Scopa!", 84, HIGHLIGHT, "m")
    else:
        _table(canvas, scene)
    for seat in range(view.rules.seats):
        _hand(canvas, scene, seat)
    scoreboard.draw_sidebar(canvas, scene, _FELT_WIDTH + 12)
    return canvas.image
