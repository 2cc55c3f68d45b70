"""What one seat knows of a game, and whole positions that fit it."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import CARDS, count, lowest, only, without_lowest
from scopa_env.engine.rules.randomness import shuffle
from scopa_env.engine.rules.record import MAX_SEATS, Game
from scopa_env.engine.rules.sizes import deck_size, seat_after, share_of_hands


@inline
def unseen(game: Game, seat: int) -> int:
    """The cards in the other hands and in the pack."""
    seen: int = game.hands[seat] | game.table | game.piles[0] | game.piles[1]
    return game.pack & ~seen


@inline
def turn_order(game: Game, seat: int) -> int:
    """0 for the leader, up to `seats - 1` for the dealer."""
    return seat_after(game, seat, -game.leader)


@inline
def cards_held(game: Game, seat: int) -> int:
    """The size of a hand, from what everyone has seen."""
    return share_of_hands(game, game.dealt, game.plays, turn_order(game, seat))


@inner
def forget_hidden(game: Game, seat: int) -> None:
    """Clear all that a seat cannot know, the seeds of the decks included."""
    for other in range(MAX_SEATS):
        if other != seat:
            game.hands[other] = 0
    for place in range(CARDS):
        game.deck[place] = 0
    if game.seat != seat:
        game.touched = 0
    game.domain = game.seed = game.stream = game.episode = 0


@inner
def deal_hidden(game: Game, seat: int, key: int) -> None:
    """Deal the cards that a seat has not seen, uniformly, to the other hands and the pack."""
    cards = unseen(game, seat)
    size = count(cards)
    for place in range(size):
        game.deck[deck_size(game) - 1 - place] = lowest(cards)
        cards = without_lowest(cards)
    place = deck_size(game) - size
    shuffle(game.deck[place:], size, key)
    for step in range(1, game.seats):
        other = seat_after(game, seat, step)
        hand = 0
        for _ in range(cards_held(game, other)):
            hand |= only(game.deck[place])
            place += 1
        game.hands[other] = hand
