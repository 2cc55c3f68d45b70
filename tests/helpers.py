import copy
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scopa_env
from scopa_env import GAMES, SMALL_GAMES, Position, Rules, parse_cards
from scopa_env.game.cards import card_set
from scopa_env.game.rules import new_games
from tests import reference

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
STANDARD = [Rules(game) for game in GAMES]
HOUSE = [
    Rules("scopa", seats=4),
    Rules("scopa", napola=True, re_bello=True, redeal_kings=True),
    Rules("scopa", asso_piglia_tutto=True),
    Rules("scopone", asso_piglia_tutto=True, asso_scopa=True, last_card_scopa=True),
    Rules("scopa", quindici=True),
    Rules("scopone", quindici=True, fewest_cards=True, partial_primiera=True),
    Rules("scopone_classico", fewest_cards=True, last_card_scopa=True, redeal_kings=False),
]
SMALL = [
    *map(Rules, SMALL_GAMES),
    # Two rounds, and a card that is never dealt.
    Rules("scopa", pack="1D 2D 3D 7D 1C 2C 3C 1S 2S 5S 7B", hand_size=2, table_size=2, napola=True),
    # Most of the pack stays face down, and often nobody takes a card.
    Rules("scopone", hand_size=1, table_size=1),
]


needs_fork = pytest.mark.skipif(os.name != "posix", reason="Windows cannot fork")


def staged(table, hands, *, piles=("", ""), plays=None, last_taker=0, **rules):
    """A position of scopa that need not hold every card, nor be possible. Seat 0 is to move."""
    rules = Rules("scopa", **rules)
    games = new_games(rules, 1)
    games["table"] = games["opening"] = card_set(parse_cards(table))
    games["hands"][0, :2] = [card_set(parse_cards(hand)) for hand in hands]
    games["piles"] = [card_set(parse_cards(pile)) for pile in piles]
    held = sum(len(parse_cards(hand)) for hand in hands)
    games["plays"] = 36 - held if plays is None else plays
    games["dealt"], games["last_taker"] = 40, last_taker
    return Position(games, rules)


def typed(line):
    """A position from its notation, in which ... stands for every card that is not named."""
    named = parse_cards(re.findall(r"\b\d+[DCSB]\b", line))
    rest = " ".join(str(card) for card in parse_cards(range(40)) if card not in named)
    return Position.parse(line.replace("...", rest))


def from_its_cards(position):
    names = ["table", "piles", "scope", "score", "last_taker", "leader", "episode", "pack"]
    facts = {name: getattr(position, name) for name in names}
    return Position.from_cards(position.rules, position.hands, **facts)


def some_views(rules, seed=0, step=5):
    return [game.view(game.to_move) for game in list(random_positions(rules, seed))[::step]]


def deck_with(front):
    cards = list(parse_cards(front))
    return cards + [card for card in range(40) if card not in cards]


def random_positions(rules, seed):
    """The positions of one random deal, but for the last."""
    generator = random.Random(seed)
    position = Position.from_deck(generator.sample(rules.pack, len(rules.pack)), rules)
    while not position.done:
        yield position
        position = position.play(generator.choice(position.legal_moves))


def random_touches(masks, generator):
    return np.argmax(masks * (1 + generator.random(masks.shape)), axis=-1)


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def reshuffled(env, seat, generator):
    """A copy in which the other hands, the pack and the seed differ."""
    twin = copy.deepcopy(env)
    game, position = twin._games[0], env.position()
    pending = position.view(game["seat"]).pending
    hidden = [card for card in position.view(seat).unseen if card != pending]
    swap = dict(zip(hidden, generator.permutation(hidden).tolist(), strict=True))
    game["deck"] = [swap.get(card, card) for card in game["deck"].tolist()]
    for other, hand in enumerate(position.hands):
        game["hands"][other] = sum(1 << swap.get(card, card) for card in hand)
    game["seed"] += 1
    return twin


def minimax(position, side):
    """A side's final margin under perfect play, by brute force."""
    if position.done:
        return position.score[side] - position.score[1 - side]
    best = max if position.to_move % 2 == side else min
    return best(minimax(position.play(move), side) for move in position.legal_moves)


def play_beside_the_reference(player, rules):
    """One deal of self-play, in which each index must name one of the reference's moves."""
    games = scopa_env.batch(rules.game, 1, rules=rules, seed=0)
    games.reset()
    deal = reference.Deal(rules, reference.dealt_deck(rules, 0))
    while not deal.over:
        [choice], moves = player.choose_batch(games.views()), deal.moves()
        assert 0 <= choice < len(moves)
        deal.play(*moves[choice])
        points = games.step_moves([choice]).points[0]
    assert points.sum(axis=1).tolist() == [sum(side.values()) for side in deal.points()]


def contents(folder):
    """Each file in a folder, apart from locks, with when it was last written."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in files
        if not path.name.endswith(".lock")
    }
