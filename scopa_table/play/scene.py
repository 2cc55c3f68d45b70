"""What one seat is shown of a match. Every card in it comes from that seat's view."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from scopa_env import Card, Move, View, card_set, cards_in
from scopa_env.engine.encoding.worth import move_worth
from scopa_env.engine.rules.bits import COINS, SUITS, only, table_after
from scopa_env.engine.rules.scoring import best_in_suit, primiera
from scopa_env.engine.rules.sizes import seat_after
from scopa_env.game.cards import pack_move
from scopa_table.play.match import Match


def card_names(cards: Iterable[Card]) -> list[str]:
    return [str(card) for card in cards]


def describe_move(move: Move) -> dict[str, Any]:
    return {"card": str(move.card), "taken": card_names(move.taken)}


def best_first(moves: Iterable[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move_worth(pack_move(move)))


def ways(view: View) -> dict[str, list[list[str]]]:
    """For each card that may be played, what it can take: the way of most worth first."""
    return {
        str(card): [card_names(move.taken) for move in best_first(moves)]
        for card, moves in groupby(view.legal_moves, lambda move: move.card)
    }


def _primiera_cards(pile: tuple[Card, ...]) -> list[dict[str, Any] | None]:
    """The best card of each suit with its value, or None where a suit is missing."""
    found: list[dict[str, Any] | None] = []
    for suit in range(SUITS):
        values = {card: best_in_suit(only(card), suit) for card in pile if card.suit == suit}
        best = max(values, key=values.__getitem__, default=None)
        found.append(None if best is None else {"card": str(best), "value": values[best]})
    return found


def scoresheet(match: Match) -> list[dict[str, Any]]:
    """Each side's points from a finished deal, and what they were given for."""
    start, end = match.opening, match.position
    rules: Any = end.rules  # has the one field of a game that the primiera reads
    return [
        {
            "points": {key: n - start.points[side][key] for key, n in end.points[side].items()},
            "total": end.score[side] - start.score[side],
            "cards": len(pile),
            "coins": len(cards_in(card_set(pile) & COINS)),
            "primiera": primiera(rules, card_set(pile)),
            "primiera_cards": _primiera_cards(pile),
        }
        for side, pile in enumerate(end.piles)
    ]


def scene(match: Match, seat: int) -> dict[str, Any]:
    position, seats = match.position, match.position.rules.seats
    view = position.view(seat)
    shown: dict[str, Any] = {
        "turn": match.turn,
        "deal": len(match.deals),
        "target": view.rules.target,
        "dealer": seat_after(view.rules, view.leader, -1),
        "to_move": view.to_move,
        "hand": card_names(sorted(view.hand, key=lambda card: card.rank)),
        "table": card_names(view.table),
        "ways": ways(view),
        "held": [len(hand) for hand in position.hands],
        "pack": len(view.unseen) + len(view.hand) - sum(map(len, position.hands)),
        "piles": [len(pile) for pile in view.piles],
        "scope": view.scope,
        "score": view.score,
        "plays": [
            describe_move(play.move) | {"seat": play.seat, "scopa": play.scopa}
            for play in position.history[-seats:]
        ],
    }
    if view.to_move is None:
        left = table_after(card_set(match.before.table), pack_move(position.history[-1].move))
        shown["leftover"] = {"seat": view.last_taker, "cards": card_names(cards_in(left))}
        shown["scoresheet"] = scoresheet(match)
    if position.done:
        shown["winner"] = match.winner
    return shown
