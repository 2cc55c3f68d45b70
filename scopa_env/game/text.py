"""A position as text."""

from scopa_env.game.cards import format_cards
from scopa_env.game.position import Position


def breakdown(points: dict[str, int]) -> str:
    return ", ".join(f"{name} {value}" for name, value in points.items() if value) or "nothing"


def render(position: Position, viewer: int | None = None) -> str:
    """The position with every hand shown, or as one seat sees it."""
    lines = [f"{position.rules}: {position.plays} played, {len(position.pack)} in the pack"]
    if position.history:
        lines.append(f"last     {position.history[-1]}")
    lines.append(f"table    {format_cards(position.table)}")
    for seat, hand in enumerate(position.hands):
        mark = ">" if seat == position.to_move else " "
        view = position.view(seat)
        pending = "" if view.pending is None else f"  (playing {view.pending}"
        pending += f", touched {format_cards(view.touched)})" if pending else ""
        cards = (
            f"{format_cards(hand)}{pending}" if viewer in (None, seat) else f"{len(hand)} hidden"
        )
        lines.append(f"seat {seat} {mark} {cards}")
    for side, (pile, points) in enumerate(zip(position.piles, position.points, strict=True)):
        lines.append(
            f"side {side}   {len(pile)} cards taken; "
            f"{sum(points.values())} points ({breakdown(points)})"
        )
    return "\n".join(lines)
