"""The random and greedy choices. Both are frozen: a better player gets a new name."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.encoding.knowledge import unseen
from scopa_env.engine.encoding.worth import move_worth
from scopa_env.engine.rules.bits import (
    NO_MOVE,
    UNSURE,
    count,
    lowest,
    make_move,
    nth,
    table_after,
    without_lowest,
)
from scopa_env.engine.rules.captures import sole_way, sweepers, takers
from scopa_env.engine.rules.moves import count_moves, next_touched_way, nth_move, one_move_a_card
from scopa_env.engine.rules.randomness import below
from scopa_env.engine.rules.record import Game

# More than any difference in worth.
_TIER = 10_000


@inner
def random_move(game: Game, key: int) -> int:
    if one_move_a_card(game):
        hand = game.hands[game.seat]
        card = nth(hand, below(key, count(hand)))
        # Beside a pair on the table, a glance is unsure even of a card that takes nothing.
        way = sole_way(game, game.table, card)
        return make_move(card, 0 if way == UNSURE else way)
    return nth_move(game, below(key, count_moves(game)))


@inline
def _greedy_value(game: Game, hidden: int, move: int) -> int:
    left = table_after(game.table, move)
    tier = int(left == 0) + int(sweepers(game, left) & hidden == 0)
    return tier * _TIER + move_worth(move)


@inner
def greedy_move(game: Game) -> int:
    """Clear the table, or else leave none that an unseen card could clear; then go by worth."""
    hand = game.touched & ~game.table if game.touched else game.hands[game.seat]
    hidden, able = unseen(game, game.seat), takers(game, game.table)
    best, best_value = NO_MOVE, -_TIER
    cards = hand & able
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        way = sole_way(game, game.table, card)
        several = way == UNSURE
        if several:
            way = next_touched_way(game, card, 0)
        while way:
            value = _greedy_value(game, hidden, make_move(card, way))
            if value > best_value:
                best, best_value = make_move(card, way), value
            way = next_touched_way(game, card, way) if several else 0
    # No card laid down can beat a safe capture.
    cards = hand & ~able if best_value < _TIER else 0
    while cards:
        move = make_move(lowest(cards), 0)
        cards = without_lowest(cards)
        value = _greedy_value(game, hidden, move)
        if value > best_value:
            best, best_value = move, value
    return best
