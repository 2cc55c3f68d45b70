"""An episode: one deal or a match, with its decks, points and rewards."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import KINGS, NO_MOVE, count, nth
from scopa_env.engine.rules.deal import deal_is_over, play, start_deal
from scopa_env.engine.rules.moves import touchable
from scopa_env.engine.rules.randomness import (
    ILLEGAL_DOMAIN,
    SIGNAL_DOMAIN,
    below,
    deal_key,
    fold,
    shuffle_deck,
)
from scopa_env.engine.rules.record import CATEGORY_COUNT, MAX_SIGNAL, SCOPE, Game
from scopa_env.engine.rules.scoring import pile_points
from scopa_env.engine.rules.sizes import side_of

TOO_MANY_KINGS = 3


@inline
def _key(game: Game) -> int:
    return deal_key(game.domain, game.seed, game.stream, game.episode, game.deal)


@inline
def must_redeal(game: Game, table: int) -> bool:
    return game.redeal_kings and count(table & KINGS) >= TOO_MANY_KINGS


@inner
def _shuffle_and_deal(game: Game) -> None:
    redeal = 0
    while True:
        shuffle_deck(game.deck, game.pack, fold(_key(game), redeal))
        start_deal(game)
        if not must_redeal(game, game.table):
            return
        redeal += 1


@inline
def draw_signal(key: int, side: int) -> int:
    return 1 + below(fold(key, side), MAX_SIGNAL)


@inner
def start_next_episode(game: Game) -> None:
    game.episode += 1
    game.deal = 0
    game.over = False
    key = deal_key(SIGNAL_DOMAIN, game.seed, game.stream, game.episode, game.domain)
    for side in range(2):
        game.signals[side] = draw_signal(key, side)
        game.score[side] = 0
        for category in range(CATEGORY_COUNT):
            game.points[side, category] = 0
    _shuffle_and_deal(game)


@inline
def wins_match(game: Game, own: int, other: int) -> bool:
    """Whether a side wins with these totals at the end of a deal."""
    return own >= game.target and own > other


@inner
def settle(game: Game) -> None:
    for side in range(2):
        points = pile_points(game, game.piles[side], game.piles[1 - side], game.scope[side])
        for category in range(CATEGORY_COUNT):
            game.score[side] += points[category]
            if category != SCOPE:
                game.points[side, category] += points[category]
    first, second = game.score[0], game.score[1]
    game.over = not game.match or wins_match(game, max(first, second), min(first, second))


@inline
def lead_so_far(game: Game) -> int:
    """Side 0's points less side 1's, with the scope of a deal that is still running."""
    lead: int = game.score[0] - game.score[1]
    return lead if deal_is_over(game) else lead + game.scope[0] - game.scope[1]


@inline
def total_reward(game: Game) -> int:
    """The sum of side 0's rewards so far."""
    lead = lead_so_far(game)
    if game.reward_wins:
        return int(lead > 0) - int(lead < 0) if game.over else 0
    return lead


@inline
def play_and_score(game: Game, move: int) -> int:
    """Make a legal move and give side 0's reward. A finished deal stays as it ended."""
    before = total_reward(game)
    side = side_of(game.seat)
    if play(game, move):
        game.points[side, SCOPE] += 1
    if deal_is_over(game):
        settle(game)
    return total_reward(game) - before


@inner
def next_deal(game: Game) -> None:
    game.deal += 1
    _shuffle_and_deal(game)


@inline
def step(game: Game, move: int) -> int:
    """Like `play_and_score`, and deal again if the match goes on. NO_MOVE does nothing."""
    if move == NO_MOVE:
        return 0
    reward = play_and_score(game, move)
    if deal_is_over(game) and not game.over:
        next_deal(game)
    return reward


@inner
def stand_in_touch(game: Game) -> int:
    """The seeded touch that replaces an illegal one."""
    key = fold(fold(fold(_key(game), ILLEGAL_DOMAIN), game.plays), game.touched)
    options = touchable(game)
    return nth(options, below(key, count(options)))
