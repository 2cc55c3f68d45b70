"""What a picture may show. Nothing that draws is given more."""

from dataclasses import dataclass
from typing import Self

from scopa_env.game.cards import Card
from scopa_env.game.position import Position, View


@dataclass(frozen=True)
class Scene:
    """`view` is that of the seat at the bottom. In `hands`, None is a card seen from the back."""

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
