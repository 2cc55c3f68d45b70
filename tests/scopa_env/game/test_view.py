import pickle
from collections import Counter

import numpy as np
import pytest

import scopa_env
from scopa_env import OBSERVATION, Card, InputError, Move, Position, Rules, View
from scopa_env.game.move_list import Moves
from tests import reference
from tests.helpers import HOUSE, SMALL, STANDARD, random_positions, random_touches, reshuffled


@pytest.mark.parametrize(
    ("rules", "observation"),
    [
        *zip(STANDARD + HOUSE[::4], ["default"] * 5, strict=True),
        *((r, "cards") for r in STANDARD[:2]),
    ],
    ids=str,
)
def test_hidden_cards_change_no_observation_info_view_or_feature(rules, observation):
    env = scopa_env.env(rules, episode="match", observation=observation)
    generator = np.random.default_rng(0)
    env.reset(seed=0)
    changed = 0
    for _ in range(90):
        for seat, agent in enumerate(env.agents):
            twin = reshuffled(env, seat, generator)
            changed += not np.array_equal(twin.state(), env.state())
            known = [
                [
                    *each_env.observe(agent).values(),
                    each_env.view(agent)._games,
                    each_env.infos[agent],
                    each_env.view(agent).prompt(),
                ]
                for each_env in (env, twin)
            ]
            assert [pickle.dumps(part) for part in known[0]] == list(map(pickle.dumps, known[1]))
            assert env.view(agent) == twin.view(agent)
            assert env.observe(agent)["action_mask"].any() == (agent == env.agent_selection)
            if agent == env.agent_selection:
                ours, theirs = Moves.of(env._games), Moves.of(twin._games)
                assert np.array_equal(ours.features, theirs.features)
                assert np.array_equal(ours.context, theirs.context)
        env.step(random_touches(env.last()[0]["action_mask"], generator))
        if env.last()[2]:
            env.reset()
    assert changed > 100


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:1] + SMALL, ids=str)
def test_sampled_positions_fit_the_view(rules):
    for number, position in enumerate(random_positions(rules, 0)):
        for seat in range(rules.seats):
            view = position.view(seat)
            sample = view.sample(number)
            assert sample.view(seat) == view
            assert list(map(len, sample.hands)) == list(map(len, position.hands))
            dealt = [card for cards in (*sample.hands, sample.pack) for card in cards]
            assert sorted(dealt) == sorted(view.hand + view.unseen)


def test_sampling_is_uniform():
    view, generator = next(random_positions(Rules("scopone"), 0)).view(0), np.random.default_rng(0)
    counts = Counter(card for _ in range(1500) for card in view.sample(generator).hands[2])
    assert set(counts) == set(view.unseen)
    assert all(430 < count < 570 for count in counts.values())


def test_the_observation_holds_the_view_from_its_own_seat():
    position = list(random_positions(Rules("scopone"), 1))[23]
    view = position.view(1)
    row = view.observation()["observation"]

    def cards(name, plane=0):
        return tuple(np.flatnonzero(row[OBSERVATION[name]].reshape(-1, 40)[plane]))

    assert (cards("hand"), cards("table"), cards("unseen")) == (view.hand, view.table, view.unseen)
    assert (cards("piles", 0), cards("piles", 1)) == (view.piles[1], view.piles[0])
    assert set(cards("played", 3)) == {play.card for play in view.history if play.seat == 0}
    assert row[OBSERVATION["latest"]][view.history[-1].card.rank - 1] == 1
    assert row[OBSERVATION["order"]].tolist() == [0, 1, 0, 0]


def test_a_view_is_an_immutable_snapshot():
    env = scopa_env.env()
    env.reset(seed=0)
    view = env.view("player_0")
    env.step(env.last()[0]["action_mask"].argmax())
    assert (len(view.hand), view.history) == (3, ())
    with pytest.raises(AttributeError):
        view.hand = ()
    assert pickle.loads(pickle.dumps(view)) == view


@pytest.mark.parametrize("rules", STANDARD + HOUSE, ids=str)
def test_each_touch_shows_what_its_best_way_would_do(rules):
    for position in (state for seed in range(4) for state in random_positions(rules, seed)):
        view = position.view(position.to_move)
        expected = {name: np.zeros(40) for name in ("worth", "wins_cards", "wins_scopa", "opens")}
        for card in view.hand:
            ways = [move for move in view.legal_moves if move.card == card]
            move = max(ways, key=lambda move: sum(map(reference.worth, move.taken)))
            worth = min(sum(map(reference.worth, [card, *move.taken])), 100) / 50
            left = set(view.table) ^ (set(move.taken) or {card})
            threats = sum(reference.clears(rules, left, other) for other in view.unseen)
            expected["worth"][card] = worth if move.taken else -worth
            expected["wins_cards"][card] = min(len(move.taken) + 1, 8) / 4 * bool(move.taken)
            expected["wins_scopa"][card] = sum(position.play(move).scope) - sum(view.scope)
            expected["opens"][card] = (4 + threats) / 8 if threats else 0
        row = view.observation()["observation"]
        for name, values in expected.items():
            assert np.allclose(row[OBSERVATION[name]], values), (name, view)


def test_touches_narrow_a_move_until_it_is_made():
    position = Position.parse("scopa; hands 9B 1C 2C / 3B 6B 7B; table 4D 4C 5D 5S")
    begun = position.touch(Card("9B")).touch(Card("4C"))
    assert begun.legal_moves == (Move("9B", "4C 5D"), Move("9B", "4C 5S"))
    assert begun.view(0).pending == Card("9B")
    assert position.view(0).pending is None
    assert begun.touch(Card("5S")) == position.play(Move("9B", "4C 5S"))
    assert position.touch(Card("1C")) == position.play(Move("1C"))
    for wrong, message in (
        (Card("1C"), "cannot touch 1C"),
        (40, "from 0 to 39"),
        ("5S", "not '5S'"),
    ):
        with pytest.raises(InputError, match=message):
            begun.touch(wrong)


def test_moves_by_worth_begin_with_the_richest_capture_and_end_with_the_dearest_card():
    view = View.parse("scopa; hand 7D 10C 2B; table 10D 10S 9C 8B")
    assert [*map(str, view.moves_by_worth)] == ["10C takes 10D", "10C takes 10S", "2B", "7D"]


def test_a_view_takes_any_score_and_stays_as_it_was():
    view = View.parse("scopa; match; hand 7D 1C 3S; table 4D 3B 9S 10C")
    late = view.with_score((15, 2), [{"cards": 15}, {"scope": 2}])
    assert (late.score, late.points[0]["cards"], late.points[1]["scope"]) == ((15, 2), 15, 2)
    assert view.score == (0, 0)
    with pytest.raises(InputError, match="each of the two sides"):
        view.with_score((0, 0), [{}])
