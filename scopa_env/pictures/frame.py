"""A whole frame: the felt with the hands and the table, and the scoreboard beside it."""

import io
import math
from dataclasses import dataclass
from functools import cache
from typing import Self

from PIL import Image

from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.engine.rules.sizes import never_dealt, seat_after, side_of
from scopa_env.game.cards import Card, Play
from scopa_env.game.position import Position, View
from scopa_env.game.rules import Rules
from scopa_env.pictures import palette as ink
from scopa_env.pictures.canvas import (
    CHALK,
    DARK,
    FADED,
    HIGHLIGHT,
    SIDE_COLOURS,
    Canvas,
    card_height,
)
from scopa_env.pictures.suits import DENARI


@dataclass(frozen=True)
class Scene:
    """All that a frame may show. The functions that draw get no more, so they cannot leak a card.

    `view` is that of the seat at the bottom. In `hands`, None is a card seen from the back.
    """

    view: View
    hands: tuple[tuple[Card | None, ...], ...]
    pack: int
    pending: Card | None
    touched: tuple[Card, ...]
    done: bool

    @classmethod
    def of(cls, position: Position, seat: int | None) -> Self:
        """What a seat knows of a position, or with None, every hand."""
        view = position.view(0 if seat is None else seat)
        mover = position.view(position.to_move or 0) if seat is None else view
        hands = tuple(
            hand if seat in (None, holder) else (None,) * len(hand)
            for holder, hand in enumerate(position.hands)
        )
        return cls(view, hands, len(position.pack), mover.pending, mover.touched, position.done)

    @classmethod
    def of_view(cls, view: View) -> Self:
        """What a view holds."""
        hands = tuple(
            view.hand if holder == view.seat else (None,) * size
            for holder, size in enumerate(view.hand_sizes)
        )
        pack = len(view.unseen) + len(view.hand) - sum(view.hand_sizes)
        return cls(view, hands, pack, view.pending, view.touched, bool(view.raw["over"][0]))


# The felt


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
    """A new RGB image of `SIZE`."""
    canvas, view = Canvas(_furniture().copy()), scene.view
    _pack(canvas, scene.pack, never_dealt(scene.view.rules))
    if view.to_move is None:
        _draw_points(canvas, scene, _MIDDLE_X, _MIDDLE_Y)
    elif view.history and view.history[-1].scopa:
        canvas.text(_MIDDLE_X, _MIDDLE_Y, "Scopa!", 84, HIGHLIGHT, "m")
    else:
        _table(canvas, scene)
    for seat in range(view.rules.seats):
        _hand(canvas, scene, seat)
    _draw_sidebar(canvas, scene, _FELT_WIDTH + 12)
    return canvas.image


def as_png(game: Position | View) -> bytes:
    """A position with every hand, or a view with its own, as the content of a PNG file."""
    scene = Scene.of_view(game) if isinstance(game, View) else Scene.of(game, None)
    file = io.BytesIO()
    draw_frame(scene).save(file, "PNG")
    return file.getvalue()


# The scoreboard


_SIDEBAR_WIDTH = 192
_PANEL = "#21372c"
_SETTEBELLO = Card("7D")


def _side_name(rules: Rules, side: int) -> str:
    return f"Seat {side}" if rules.seats == 2 else f"Seats {side} & {side + 2}"


def _counted(number: int, singular: str, plural: str) -> str:
    return f"{number} {singular if number == 1 else plural}"


def _side(canvas: Canvas, view: View, side: int, x: int, y: int) -> None:
    pile, scope = view.piles[side], view.scope[side]
    canvas.box(x, y, _SIDEBAR_WIDTH, 146, 10, _PANEL)
    canvas.text(x + 12, y + 24, _side_name(view.rules, side), 18, SIDE_COLOURS[side])
    canvas.text(x + _SIDEBAR_WIDTH - 12, y + 24, str(view.score[side]), 30, SIDE_COLOURS[side], "r")
    canvas.box(x + 12, y + 54, 48, 80, 4, "#1a2c23")
    for layer in range(math.ceil(len(pile) / 10)):
        canvas.card(x + 12 + 3 * layer, y + 54 - 3 * layer, None, 48)
    coins = sum(card.suit == DENARI for card in pile)
    canvas.text(x + 82, y + 61, _counted(len(pile), "card", "cards"), 16)
    canvas.text(x + 82, y + 82, _counted(coins, "coin", "coins"), 16)
    colour = HIGHLIGHT if scope else CHALK
    canvas.text(x + 82, y + 103, _counted(scope, "scopa", "scope"), 16, colour)
    if _SETTEBELLO in pile:
        canvas.text(x + 82, y + 124, "settebello", 16, HIGHLIGHT)


def _last_play(canvas: Canvas, play: Play, x: int, y: int) -> None:
    canvas.box(x, y, _SIDEBAR_WIDTH, 244, 10, _PANEL)
    canvas.text(x + 12, y + 22, "Last play", 16, FADED)
    canvas.card(x + 12, y + 42, play.card, 54)
    canvas.text(x + 82, y + 66, f"Seat {play.seat}", 18, SIDE_COLOURS[side_of(play.seat)])
    deed = "takes" if play.taken else "lays it down"
    canvas.text(x + 82, y + 89, deed, 16)
    if play.scopa:
        canvas.text(x + 82, y + 112, "Scopa!", 18, HIGHLIGHT)
    step = min(57, (_SIDEBAR_WIDTH - 24 - 54) // max(1, len(play.taken) - 1))
    for number, card in enumerate(play.taken):
        canvas.card(x + 12 + step * number, y + 142, card, 54)


def _draw_sidebar(canvas: Canvas, scene: Scene, x: int) -> None:
    view = scene.view
    canvas.text(x + 4, 26, view.rules.game.replace("_", " ").title(), 22)
    goal = f"Match to {view.rules.target}" if view.episode == "match" else "One deal"
    canvas.text(x + 4, 52, goal, 15, FADED)
    for side in range(2):
        _side(canvas, view, side, x, 74 + 156 * side)
    if view.history:
        _last_play(canvas, view.history[-1], x, 386)


def _verdict(scene: Scene) -> str:
    view = scene.view
    if not scene.done:
        return "The match so far"
    if view.score[0] == view.score[1]:
        return "A drawn deal"
    winner = _side_name(view.rules, int(view.score[1] > view.score[0]))
    return f"{winner} {'wins' if view.rules.seats == 2 else 'win'} the {view.episode}"


def _draw_points(canvas: Canvas, scene: Scene, x: int, y: int) -> None:
    """A sheet of the episode's points by category, centred on a point."""
    view, row = scene.view, 25
    # A category that a house rule brings has that rule's name.
    names = [name for name in CATEGORIES if getattr(view.rules, name, True)]
    height = 114 + row * len(names)
    top = y - height // 2
    canvas.box(x - 190, top, 380, height, 12, ink.PAPER)
    canvas.text(x, top + 26, _verdict(scene), 22, ink.INK, "m")
    lines = [
        ("", *(_side_name(view.rules, side) for side in range(2))),
        *((name, *(str(side[name] or "-") for side in view.points)) for name in names),
        ("total", *map(str, view.score)),
    ]
    for number, (name, first, second) in enumerate(lines):
        level, size = top + 60 + row * number, 18
        if name == "total":
            canvas.box(x - 166, level - 11, 332, 1, 0, ink.EDGE)
            level, size = level + 7, 21
        canvas.text(x - 166, level, name.replace("_", " ").capitalize(), size, ink.INK)
        canvas.text(x + 4, level, first, size, ink.BLUE, "m")
        canvas.text(x + 118, level, second, size, ink.RED, "m")
