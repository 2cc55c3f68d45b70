"""Kernels for games in which one seat is the learner's and players fill the others.

`occupants[game, seat]` is the number of the player there. `unpaid[game]` gathers side 0's rewards
until the learner's next step returns them.
"""

from scopa_env.arrays import Bools, Flags, Floats, Ints, Observations, Points
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.encoding.knowledge import forget_hidden
from scopa_env.engine.encoding.observation_cards import observe
from scopa_env.engine.kernels import may_touch
from scopa_env.engine.rules import episode
from scopa_env.engine.rules.bits import NO_MOVE
from scopa_env.engine.rules.moves import index_of, nth_move, touch
from scopa_env.engine.rules.randomness import SEATING_DOMAIN, below, deal_key, fold
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of

LEARNER = -1
ANY_SEAT = -1


@kernel
def take_seats(
    games: Games,
    fresh: Ints,
    wanted: Ints,
    opponents: Ints,
    partners: Ints,
    seats: Ints,
    occupants: Ints,
) -> None:
    """Draw who sits where in some games. A pool is its first player's number, and a count."""
    for index in fresh:
        game = games[index]
        key = deal_key(SEATING_DOMAIN, game.seed, game.stream, game.episode, 0)
        seats[index] = (
            below(fold(key, 0), game.seats) if wanted[index] == ANY_SEAT else wanted[index]
        )
        opponent = opponents[index, 0] + below(fold(key, 1), opponents[index, 1])
        partner = partners[index, 0] + below(fold(key, 2), partners[index, 1])
        for other in range(game.seats):
            occupants[index, other] = (
                partner if side_of(other) == side_of(seats[index]) else opponent
            )
        occupants[index, seats[index]] = LEARNER


@kernel
def restart(games: Games, ended: Ints) -> None:
    for index in ended:
        episode.start_next_episode(games[index])


@kernel
def touch_all(games: Games, cards: Ints, unpaid: Ints, illegal: Bools) -> None:
    """Make the learner's touch in every game that is running."""
    for index in range(len(games)):
        game, card = games[index], cards[index]
        illegal[index] = not game.over and not may_touch(game, card)
        if not game.over:
            card = episode.stand_in_touch(game) if illegal[index] else card
            unpaid[index] += episode.step(game, touch(game, card))


@kernel
def waiting_for(games: Games, occupants: Ints, player: int, places: Ints, views: Games) -> int:
    """List the games in which a player is to move, with its views. Returns their number."""
    found = 0
    for index in range(len(games)):
        if not games[index].over and occupants[index, games[index].seat] == player:
            places[found] = index
            views[found] = games[index]
            forget_hidden(views[found], games[index].seat)
            found += 1
    return found


@kernel
def answer(games: Games, places: Ints, choices: Ints, unpaid: Ints) -> bool:
    """Make a player's chosen moves. Returns False at the first that does not exist."""
    for number in range(len(choices)):
        game = games[places[number]]
        move = nth_move(game, choices[number])
        if move == NO_MOVE:
            return False
        unpaid[places[number]] += episode.step(game, move)
    return True


@kernel
def pay_out(seats: Ints, unpaid: Ints, rewards: Floats) -> None:
    """Turn what `unpaid` has gathered into the learners' rewards, and empty it."""
    for index in range(len(seats)):
        rewards[index] = -unpaid[index] if side_of(seats[index]) else unpaid[index]
        unpaid[index] = 0


@kernel
def observe_seats(games: Games, seats: Ints, rows: Observations, masks: Flags) -> None:
    for index in range(len(games)):
        observe(games[index], seats[index], rows[index], masks[index])


@kernel
def write_infos(games: Games, seats: Ints, illegal: Bools, rows: Points) -> None:
    """The learner's side's points by category, the other side's, and the flag."""
    for index in range(len(games)):
        points, side = games[index].points, side_of(seats[index])
        categories = points.shape[1]
        for category in range(categories):
            rows[index, category] = points[side, category]
            rows[index, categories + category] = points[1 - side, category]
        rows[index, 2 * categories] = illegal[index]


@kernel
def touch_views(scratch: Games, views: Games, cards: Ints, choices: Ints) -> None:
    """Touch a card in copies of views. Returns the move's index in its view, or -1 in mid-move."""
    for index in range(len(scratch)):
        move = touch(scratch[index], cards[index])
        choices[index] = -1 if move == NO_MOVE else index_of(views[index], move)
