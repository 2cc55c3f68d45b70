"""The score, the piles and the last play, and the points at the end of a deal."""

import math

from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.engine.rules.sizes import side_of
from scopa_env.game.cards import Card, Play
from scopa_env.game.position import View
from scopa_env.game.rules import Rules
from scopa_env.pictures import palette as ink
from scopa_env.pictures.canvas import CHALK, FADED, HIGHLIGHT, SIDE_COLOURS, Canvas
from scopa_env.pictures.scene import Scene
from scopa_env.pictures.suits import DENARI

_WIDTH = 192
_PANEL = "#21372c"
_SETTEBELLO = Card("7D")


def _side_name(rules: Rules, side: int) -> str:
    return f"Seat {side}" if rules.seats == 2 else f"Seats {side} & {side + 2}"


def _counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _side(canvas: Canvas, view: View, side: int, x: int, y: int) -> None:
    pile, scope = view.piles[side], view.scope[side]
    canvas.box(x, y, _WIDTH, 146, 10, _PANEL)
    canvas.text(x + 12, y + 24, _side_name(view.rules, side), 18, SIDE_COLOURS[side])
    canvas.text(x + _WIDTH - 12, y + 24, str(view.score[side]), 30, SIDE_COLOURS[side], "r")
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
    canvas.box(x, y, _WIDTH, 244, 10, _PANEL)
    canvas.text(x + 12, y + 22, "Last play", 16, FADED)
    canvas.card(x + 12, y + 42, play.card, 54)
    canvas.text(x + 82, y + 66, f"Seat {play.seat}", 18, SIDE_COLOURS[side_of(play.seat)])
    deed = "takes" if play.taken else "lays it down"
    canvas.text(x + 82, y + 89, deed, 16)
    if play.scopa:
        canvas.text(x + 82, y + 112, "Scopa!", 18, HIGHLIGHT)
    step = min(57, (_WIDTH - 24 - 54) // max(1, len(play.taken) - 1))
    for number, card in enumerate(play.taken):
        canvas.card(x + 12 + step * number, y + 142, card, 54)


def draw_sidebar(canvas: Canvas, scene: Scene, x: int) -> None:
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


def draw_points(canvas: Canvas, scene: Scene, x: int, y: int) -> None:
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
