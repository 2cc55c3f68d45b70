"""`Positions` and `Views` agree with `Position` and `View`, and keep hidden cards hidden."""

import copy
import pickle
from collections import Counter
from functools import cache
from itertools import pairwise, permutations

import numpy as np
import pytest

import scopa_env
from scopa_env import (
    CARD_FACTS,
    Card,
    InputError,
    Move,
    Position,
    Positions,
    Rules,
    View,
    Views,
    card_set,
    cards_in,
)
from tests.helpers import HOUSE, SMALL, STANDARD, deck_with, from_its_cards

every_rules = pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL, ids=str)
SCOPA, SCOPONE = Rules("scopa"), Rules("scopone")


def random_indices(games, generator):
    return generator.integers(np.maximum(games.move_counts, 1))


def playthrough(games):
    """A batch before each random move of its deals, and after the last."""
    generator = np.random.default_rng(0)
    yield games
    while games.move_counts.any():
        games = games.play(random_indices(games, generator))
        yield games


@cache
def mixed(rules):
    """Games at all stages of a deal. The first is new, and the last is finished."""
    stages = list(playthrough(Positions.deal(rules, 5, seed=1)))
    chosen = [*stages[: -1 : len(stages) // 8 + 1], *stages[-2:]]
    return Positions.join(games[[index % 5]] for index, games in enumerate(chosen))


def midway(rules, plays, size=4):
    return list(playthrough(Positions.deal(rules, size, seed=2)))[plays]


def moves_by_game(games):
    listed = games.move_list
    moves = [Move.from_code(code) for code in listed.codes]
    return [tuple(moves[start:stop]) for start, stop in pairwise(listed.offsets)]


def or_minus_one(seat):
    return -1 if seat is None else seat


@every_rules
def test_a_batch_plays_as_its_positions_do(rules):
    games, generator = Positions.deal(rules, 3, seed=0), np.random.default_rng(0)
    singles = [Position.from_deck(deck, rules) for deck in games.decks]
    for _ in range(rules.deal_length):
        assert moves_by_game(games) == [single.legal_moves for single in singles]
        indices = random_indices(games, generator)
        games = games.play(indices)
        singles = [s.play(s.legal_moves[i]) for s, i in zip(singles, indices, strict=True)]
        assert list(games) == singles
    assert games.done.all()


@every_rules
def test_the_arrays_say_what_each_position_says(rules):
    games = mixed(rules)
    facts = {
        "hands": lambda game: [*map(card_set, game.hands)],
        "table": lambda game: card_set(game.table),
        "piles": lambda game: [*map(card_set, game.piles)],
        "scope": lambda game: [*game.scope],
        "score": lambda game: [*game.score],
        "points": lambda game: [[*side.values()] for side in game.points],
        "plays": lambda game: game.plays,
        "leader": lambda game: game.leader,
        "last_taker": lambda game: or_minus_one(game.last_taker),
        "to_move": lambda game: or_minus_one(game.to_move),
        "done": lambda game: game.done,
        "move_counts": lambda game: len(game.legal_moves),
        "history_codes": lambda game: (
            [play.move.code for play in game.history] + [0] * (rules.deal_length - game.plays)
        ),
    }
    for name, fact in facts.items():
        array = getattr(games, name)
        assert array.tolist() == [*map(fact, games)], name
        assert not np.shares_memory(array, games.raw), name
    assert games.margin[-1] == games.score[-1, 0] - games.score[-1, 1]


@every_rules
@pytest.mark.parametrize("features", scopa_env.FEATURE_VERSIONS)
def test_moves_are_those_of_each_view_and_a_finished_game_has_none(rules, features):
    games = mixed(rules)
    moves, listed = games.moves(features=features), games.move_list
    alone = [game.view(game.to_move).moves(features=features) for game in games[~games.done]]
    assert moves.counts[-1] == 0
    assert np.isfinite(moves.context).all()
    assert np.array_equal(moves.features, np.concatenate([each.features for each in alone]))
    assert np.array_equal(moves.context[:-1], np.concatenate([each.context for each in alone]))
    assert np.array_equal(moves.features, games.views().moves(features=features).features)
    for name in ("offsets", "card", "taken"):
        assert np.array_equal(getattr(moves, name), getattr(listed, name))


@every_rules
def test_children_are_the_positions_after_each_move(rules):
    games = mixed(rules)
    children = games.children()
    assert list(children) == [game.play(move) for game in games for move in game.legal_moves]
    parents = games[games.move_list.owner]
    assert np.array_equal(children.rewards, children.returns - parents.returns)
    assert games.children([2, 0]) == children[[2, 0]]
    assert games.children(games.move_list.taken > 0) == children[games.move_list.taken > 0]


@pytest.mark.parametrize("domain", ["play", "training"])
def test_a_seed_deals_the_decks_of_the_batched_environment(domain):
    env = scopa_env.batch("scopone_classico", 6, domain=domain)
    env.reset(seed=5)
    games = Positions.deal("scopone_classico", 6, seed=5, domain=domain)
    assert list(games) == [env.position(index) for index in range(6)]
    assert Positions.deal(games.rules, 2, seed=5, domain=domain, first=4) == games[4:]
    assert Positions.deal(games.rules, 6) != Positions.deal(games.rules, 6)


@pytest.mark.parametrize("reward", ["points", "win"])
@pytest.mark.parametrize("game", ["scopa", "scopone_classico"])
def test_a_match_has_the_deals_and_rewards_of_the_batched_environment(game, reward):
    rules, generator = Rules(game, target=7), np.random.default_rng(0)
    env = scopa_env.batch(rules, 8, episode="match", reward=reward)
    env.reset(seed=0)
    games = Positions.deal(rules, 8, seed=0, episode="match", reward=reward)
    total = games.rewards
    while (live := ~games.done).any():
        indices = random_indices(games, generator)
        step, games = env.step_moves(indices), games.play(indices)
        assert np.array_equal(games.rewards, step.rewards * live[:, None])
        assert np.array_equal(games.done[live], step.done[live])
        total += games.rewards
        games = games.next_deal()
    lead = games.score[:, 0] - games.score[:, 1]
    assert np.array_equal(total, games.returns)
    assert np.array_equal(total[:, 0], lead if reward == "points" else np.sign(lead))
    assert games.deal_number.max() > 0


def test_a_match_waits_between_deals_and_goes_on_as_a_position_does():
    *_, between = playthrough(Positions.deal(Rules(target=50), 3, seed=0, episode="match"))
    assert not between.done.any()
    assert between.play([0, 0, 0]) == between
    dealt = between.next_deal()
    assert list(dealt) == [*map(Position.next_deal, between, dealt.decks)]
    assert dealt.next_deal() == dealt
    assert Positions.of([between[2], between[1]]).next_deal() == dealt[[2, 1]]


def test_typed_positions_and_worlds_get_later_decks_of_their_own():
    start = Position.from_deck(range(40), Rules(target=50), "match")
    typed = Positions.of([start] * 3)
    for games in (typed, typed.views().sample(1, 0), typed.views().with_hands(typed.hands, 0)):
        *_, between = playthrough(games)
        assert len({*map(tuple, between.next_deal().decks)}) == 3


def test_play_leaves_the_batch_alone_and_finished_games_ignore_their_index():
    games = mixed(SCOPA).copy()
    after = games.play(np.where(games.done, 999, 0))
    assert games == mixed(SCOPA)
    assert after[-1] == games[-1]
    assert not after.rewards[-1].any()
    assert np.array_equal(after.plays, games.plays + ~games.done)


def test_play_in_place_moves_only_the_games_of_the_mask():
    games, where = midway(SCOPONE, 9), np.array([True, False, True, False])
    before, views = games.copy(), games.views()
    assert moves_by_game(games) == moves_by_game(views)
    games.play_in_place([1, 99, 1, -1], where)
    assert games[where] == before[where].play([1, 1])
    assert games[~where] == before[~where]
    assert moves_by_game(games) == [game.legal_moves for game in games]
    assert views == before.views()


def test_forced_moves_are_played_until_there_is_a_choice():
    games = Positions.join([midway(SCOPA, 4), midway(SCOPA, 34), midway(SCOPA, 6)])
    before, expected = games.returns, []
    for game in games:
        while len(game.legal_moves) == 1:
            game = game.play(game.legal_moves[0])
        expected.append(game)
    games.play_forced_in_place()
    assert list(games) == expected
    assert games.done.any()
    assert np.array_equal(games.rewards, games.returns - before)


def test_a_position_in_the_middle_of_a_move_keeps_its_touches():
    env = scopa_env.env()
    env.reset(options={"deck": deck_with("6S 9B 10B 8S 9S 10S 3C 2S 3D 3B")})
    env.step(Card("6S"))
    games = Positions.of(env.position())
    for batch in (games, games.views(), games.views().sample(1, seed=0)):
        assert moves_by_game(batch) == [env.position().legal_moves]
    assert games.views(1)[0].pending is None
    assert games.permute_suits([3, 1, 2]).views()[0].pending == Card("6C")


@pytest.mark.parametrize(
    "make", [mixed, lambda rules: mixed(rules).views(1)], ids=["games", "views"]
)
def test_a_batch_is_a_sequence_that_selects_joins_and_repeats(make):
    batch = make(SCOPONE)
    items, kind, mask = list(batch), type(batch), batch.plays % 2 == 0
    assert batch[np.int64(-2)] == items[-2]
    assert list(batch[7:1:-2]) == items[7:1:-2]
    assert list(batch[[3, -1, 3]]) == [items[3], items[-1], items[3]]
    assert list(batch[mask]) == [item for item in items if item.plays % 2 == 0]
    assert list(batch[:2].repeat(2)) == [items[0], items[0], items[1], items[1]]
    assert kind.join([batch[:3], batch[[]], batch[3:]]) == batch != batch[::-1]
    assert not np.shares_memory(batch[:].raw, batch.raw)


def test_rewards_follow_their_games():
    *_, ended = playthrough(Positions.deal(SCOPA, 6, seed=0))
    assert ended.rewards.any()
    assert np.array_equal(ended[::-1].rewards, ended.rewards[::-1])
    joined = Positions.join([Positions.deal(SCOPA, 1), ended])
    assert joined.rewards.tolist() == [[0, 0], *ended.rewards.tolist()]


def test_an_empty_batch_can_do_everything():
    for games in (Positions.deal(SCOPA, 0), mixed(SCOPA)[[]]):
        views = games.views()
        results = [
            games.play([]), games.children(), games.next_deal(), games.permute_suits([2, 3, 1]),
            games.rewards, games.moves().features, views.sample(3), views.card_facts(),
            views.sample(3, belief=np.ones((40, 3))),
            views.observation(history=True)["observation"],
            pickle.loads(pickle.dumps(games)), games.views(1),
        ]  # fmt: skip
        assert not any(map(len, results))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, Positions.copy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_goes_on_alike_and_alone(clone):
    *_, games, _ = playthrough(Positions.deal(Rules(target=50), 20, seed=3, episode="match"))
    twin, before = clone(games), list(games)
    assert np.array_equal(twin.rewards, games.rewards)
    twin.play_in_place([0] * 20)
    assert list(games) == before
    assert twin.next_deal() == games.play([0] * 20).next_deal()


@every_rules
def test_any_seats_views_are_those_of_its_positions(rules):
    games = mixed(rules)
    seats = np.arange(len(games)) % rules.seats
    views, singles = games.views(seats), [*map(Position.view, games, seats.tolist())]
    assert list(views) == singles == list(pickle.loads(pickle.dumps(views)))
    assert moves_by_game(views) == [view.legal_moves for view in singles]
    assert list(games.views(1)) == [game.view(1) for game in games]
    live = games[~games.done]
    assert live.views() == Views.of([game.view(game.to_move) for game in live])
    for name, rows in views.observation(history=True).items():
        assert np.array_equal(rows, [view.observation(history=True)[name] for view in singles])


@every_rules
def test_card_facts_say_where_each_card_is_and_who_played_it_when(rules):
    games = mixed(rules)
    games = Positions.join([games, Positions.of(from_its_cards(games[2])).play([0])])
    views = games.views(np.arange(len(games)) % rules.seats)
    for view, rows in zip(views, views.card_facts(), strict=True):
        side, expected = view.seat % 2, np.zeros((40, CARD_FACTS.size))
        places = view.hand, view.table, view.piles[side], view.piles[1 - side], view.unseen
        for place, cards in enumerate(places):
            expected[list(cards), CARD_FACTS["place"].start + place] = 1
        for number, play in enumerate(view.history, view.plays - len(view.history) + 1):
            later = (play.seat - view.seat) % rules.seats
            expected[play.card, CARD_FACTS["played_by"].start + later] = 1
            expected[play.card, CARD_FACTS["played_at"]] = number / 40
        assert np.allclose(rows, expected)


def some_belief(views):
    return np.random.default_rng(0).random((len(views), 40, views.rules.seats + 1)) + 0.01


@every_rules
@pytest.mark.parametrize("weighted", [False, True])
def test_worlds_fit_their_views_and_can_be_played_out(rules, weighted):
    games = mixed(rules)
    views = games.views(np.arange(len(games)) % rules.seats)
    worlds = views.sample(3, seed=0, belief=some_belief(views) if weighted else None)
    assert worlds.views(views.seat.repeat(3)) == views.repeat(3)
    for world in worlds:
        assert tuple(map(len, world.hands)) == world.hand_sizes
        places = *world.hands, *world.piles, world.table, world.pack
        assert tuple(sorted(sum(places, ()))) == rules.pack
    *_, ended = playthrough(worlds)
    assert ended.done.all()


@every_rules
def test_a_views_samples_never_depend_on_the_hidden_cards(rules):
    games = mixed(rules)
    for seat in range(rules.seats):
        others = games.views(seat).sample(1, seed=seat)
        assert not np.array_equal(others.hands, games.hands)
        first, second = games.views(seat), others.views(seat)
        assert first.raw.tobytes() == second.raw.tobytes()
        for belief in (None, some_belief(first)):
            assert (
                first.sample(2, 7, belief)
                == second.sample(2, 7, belief)
                != first.sample(2, 8, belief)
            )


def test_a_generator_seeds_samples_and_moves_on():
    views, generator = mixed(SCOPA).views(), np.random.default_rng(0)
    first, second = views.sample(1, generator), views.sample(1, generator)
    assert second != first == views.sample(1, np.random.default_rng(0))
    assert views.sample(1) != views.sample(1)


@pytest.mark.parametrize("belief", [None, np.ones((40, 3))], ids=["none", "flat"])
def test_every_world_is_equally_likely(belief):
    views = Positions.deal(Rules(pack="1D 2D 3D 4D 5D 6D", hand_size=1, table_size=1), 1, 0).views()
    worlds = views.sample(24_000, seed=0, belief=belief)
    counts = Counter(map(tuple, np.column_stack([worlds.hands, worlds.decks[:, 3:]]).tolist()))
    assert len(counts) == 24
    assert all(880 < count < 1120 for count in counts.values())


def holdings(worlds):
    """[card, seat]: the share of the worlds in which the seat holds the card."""
    return (worlds.hands[:, None] >> np.arange(40)[:, None] & 1).mean(axis=0)


@pytest.mark.parametrize("seat", [0, 3])
def test_worlds_follow_the_probabilities_of_a_belief(seat):
    """The belief is that of a mixture of three worlds, so some distribution has it exactly."""
    views = midway(SCOPONE, 22, size=1).views(seat)
    belief = np.zeros((40, 5))
    belief[:, :4] = holdings(views.sample(3, seed=0))
    found = holdings(views.sample(4000, seed=1, belief=belief))
    assert not found[belief[:, :4] == 0].any()
    assert np.abs(found - belief[:, :4]).max() < 0.08


@every_rules
def test_a_belief_that_is_certain_gives_the_true_hands(rules):
    games = mixed(rules)
    held = games.hands[:, None] >> np.arange(40)[:, None] & 1
    belief = np.dstack([held, 1 - held.sum(axis=2)])
    assert np.array_equal(games.views().sample(2, 0, belief).hands, games.hands.repeat(2, axis=0))


@every_rules
def test_given_hands_make_a_world(rules):
    games = mixed(rules)
    hands = games.views(0).sample(1, seed=0).hands
    for worlds in (games.with_hands(hands, seed=0), games.views(0).with_hands(hands, seed=0)):
        assert np.array_equal(worlds.hands, hands)
        assert worlds.views(0) == games.views(0)
        for world in worlds:
            assert {*world.pack} == {*world.view(0).unseen} - {*sum(world.hands, ())}


def renamed(cards, order):
    return [Card((0, *order)[Card(card).suit] * 10 + card % 10) for card in cards]


@pytest.mark.parametrize("rules", STANDARD + HOUSE, ids=str)
def test_permuted_suits_give_the_game_of_the_permuted_deck(rules):
    orders = list(permutations([1, 2, 3]))
    stages = list(playthrough(Positions.deal(rules, 6, seed=4)))
    for games in (stages[13], stages[-1]):
        permuted = games.permute_suits(orders)
        for game, deck, order, found in zip(games, games.decks, orders, permuted, strict=True):
            expected = Position.from_deck(renamed(deck, order), rules)
            for play in game.history:
                [card] = renamed([play.card], order)
                expected = expected.play(Move(card, renamed(play.taken, order)))
            assert found == expected
        assert np.array_equal(permuted.points, games.points)
        assert games.views(1).permute_suits(orders) == permuted.views(1)
        assert games.permute_suits([0, 3, 1, 2])[4] == permuted[4]


def test_only_suits_that_are_alike_in_the_pack_are_swapped():
    games = mixed(Rules("scopa_small"))
    assert games.permute_suits([2, 1, 3]).permute_suits([2, 1, 3]) == games
    with pytest.raises(InputError, match="same ranks"):
        games.permute_suits([1, 3, 2])


def test_given_decks_replace_the_dealt_ones():
    games = Positions.deal(SCOPA, 3, seed=0)
    assert games.with_decks(games.decks[::-1]) == games[::-1]


def with_entry(array, place, value):
    changed = np.array(array)
    changed[place] = value
    return changed


ONES = np.ones((4, 40, 3))
MISTAKES = [
    (lambda games: games.play([0, 0, 9, 0]), r"Game 2 has \d legal moves.* index 9"),
    (lambda games: games.play_in_place([0, 0, 0, 9]), "Game 3 has"),
    (lambda games: games.play_in_place([0, -1, 0, 0]), "Game 1 has"),
    (lambda games: games.play_in_place([0, 2**70, 0, 0]), "Game 1: the index"),
    (lambda games: games.play_in_place([0, 0, None, 0]), "Game 2: the index"),
    (lambda games: games.play_in_place(np.zeros(4)), "Game 0: the index"),
    (lambda games: games.play_in_place([0, 0]), "each of the 4 games"),
    (lambda games: games.play_in_place(0), "each of the 4 games"),
    (lambda games: games.play_in_place([0] * 4, [True]), "4 booleans"),
    (lambda games: games.play_in_place([0] * 4, [0, 1, 2, 3]), "4 booleans"),
    (lambda games: games[4], "no game 4"),
    (lambda games: games[[0, -5]], "no game -5"),
    (lambda games: games[np.array([2**64 - 1], np.uint64)], "no game 1844"),
    (lambda games: games[[True]], "mask has 1 entries"),
    (lambda games: games[1.0], "Select games"),
    (lambda games: games[[[0], [1, 2]]], "Select games"),
    (lambda games: games["a":], "Select games"),
    (lambda games: games.children([999]), "no move 999"),
    (lambda games: games.children(0), "Select moves"),
    (lambda games: games.repeat(-1), "times"),
    (lambda games: games.moves(features=0), "features"),
    (lambda games: games.views(2), "seat must be a whole number"),
    (lambda games: games.views([0, 0, -1, 0]), "Game 2: the seat"),
    (lambda games: games.views("north"), "one seat for each"),
    (lambda games: games.permute_suits([1, 0, 2, 3]), "the coins, cannot move"),
    (lambda games: games.permute_suits([1, 1, 2]), "no order"),
    (lambda games: games.permute_suits([[1, 2, 3], [1]]), "no order"),
    (lambda games: games.permute_suits([[1, 2, 3]] * 3), "no order"),
    (lambda games: games.with_hands([[1], [1, 2]]), "shape"),
    (lambda games: games.with_hands(with_entry(games.hands, (2, 0), 0)), "Game 2: these hands"),
    (lambda games: games.with_hands(games.hands[:, [0, 0]]), "Game 0: these hands"),
    (lambda games: games.with_decks(games.decks[:, 1:]), "shape"),
    (lambda games: games.with_decks(games.decks), "Game 0: .* before the deal's first play"),
    (lambda games: Positions.deal(SCOPA, 2).with_decks([range(40), [0] * 40]), "Game 1: a deck"),
    (lambda games: games.views().sample(0), "number"),
    (lambda games: games.views().sample(2**30), "number"),
    (lambda games: games.views().sample(1, seed=-1), "seed"),
    (lambda games: games.views().sample(1, belief=ONES[:2]), r"\(4, 40, 3\)"),
    (lambda games: games.views().sample(1, belief="expert"), "holds numbers"),
    (lambda games: games.views().sample(1, belief=with_entry(ONES, 1, -1)), "View 1: .* -1"),
    (lambda games: games.views().sample(1, belief=with_entry(ONES, 3, np.nan)), "View 3: .* nan"),
    (lambda games: games.views().sample(1, belief=with_entry(ONES, 2, 0)), "View 2: .* rules out"),
    (lambda games: Positions.deal("scopaa", 1), "Did you mean 'scopa'"),
    (lambda games: Positions.deal(SCOPA, -1), "size"),
    (lambda games: Positions.deal(SCOPA, 1, episode="game"), "episode"),
    (lambda games: Positions.of([]), "no position in"),
    (lambda games: Positions.of(games.views()), "sample"),
    (lambda games: Positions.of([games[0], mixed(SCOPONE)[0]]), "Position 1 is of scopone"),
    (lambda games: Positions.join(games), "Positions.of"),
    (lambda games: Positions.join(3), "Item 0 is a"),
    (lambda games: Views.join([games.views(), games]), "Item 1 is a Positions"),
    (lambda games: Views.of(games), r"view\(seat\)"),
    (lambda games: Views.of([games[0].view(1)]), "no move to make"),
    (lambda games: Move.from_code(-1), "code"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[case[1] for case in MISTAKES])
def test_bad_input_is_refused_and_changes_nothing(mistake, message):
    games = midway(SCOPA, 2)
    before = games.raw.tobytes(), games.rewards.tolist()
    with pytest.raises(InputError, match=message):
        mistake(games)
    assert (games.raw.tobytes(), games.rewards.tolist()) == before


def test_a_typed_view_is_sampled_like_any_other():
    view = View.parse("scopa; hand 7D 1C 3S; table 4D 3B 9S 10C")
    worlds = Views.of(view).sample(5, seed=0)
    assert list(worlds.views()) == [view] * 5
    assert len({cards_in(hand) for hand in worlds.hands[:, 1]}) == 5


def test_a_views_hand_and_unseen_cards_are_those_of_the_single_view():
    games = Positions.deal("scopone_classico", 4, seed=0).play([0] * 4)
    views = games.views([0, 1, 2, 3])
    assert views.hand.tolist() == [card_set(view.hand) for view in views]
    assert views.unseen.tolist() == [card_set(view.unseen) for view in views]


def test_a_world_must_keep_the_views_own_hand():
    games = Positions.deal("scopa", 2, seed=0)
    with pytest.raises(InputError, match="View 0: its seat must keep its own hand"):
        games.views().with_hands(games.hands[:, ::-1])


def test_writing_to_the_views_moves_leaves_the_games_alone():
    games = Positions.deal("scopa", 2, seed=0)
    before = games.children()
    games.views().move_list.codes[:] = 0
    assert games.children() == before


def test_calling_the_class_says_how_to_make_a_batch():
    with pytest.raises(InputError, match=r"Positions\.deal"):
        Positions("scopa", 1024)
