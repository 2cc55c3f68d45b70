import copy
import itertools
import pickle
import random
from collections import Counter
from functools import cache

import numpy as np
import pyspiel
import pytest
from open_spiel.python.observation import make_observation

from scopa_env import (
    GAMES,
    SMALL_GAMES,
    InputError,
    Position,
)
from scopa_env.adapters.openspiel import load_game
from tests.helpers import HOUSE, python
from tests.scopa_env.adapters.openspiel_games import (
    FOUR_SEATS,
    KINGS,
    ROUNDS,
    WAYS,
    after,
    cards_dealt,
    crowded,
    each_walked,
    game_of,
    plays_shown,
    random_states,
    whole_moves,
)


@cache
def tree(rules):
    """Every state, with the chance of its cards."""

    def walk(state, reach):
        yield state, reach
        steps = state.chance_outcomes() or [(action, 1) for action in state.legal_actions()]
        for action, chance in steps:
            yield from walk(state.child(action), reach * chance)

    return list(walk(game_of(rules).new_initial_state(), 1.0))


def position_of(state):
    """The same deal in the engine, whose deck has the table after the first hands."""
    rules, cards = state.get_game().rules, cards_dealt(state)
    table, hands = cards[: rules.table_size], cards[rules.table_size :]
    first = rules.seats * rules.hand_size
    rest = [card for card in rules.pack if card not in cards]
    position = Position.from_deck(hands[:first] + table + hands[first:] + rest, rules)
    for move in plays_shown(state):
        position = position.play(move)
    return position


@pytest.mark.parametrize("name", GAMES + SMALL_GAMES)
def test_random_simulations_pass_on_every_game(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), 2, serialize=True, verbose=False)


@pytest.mark.parametrize("rules", HOUSE, ids=str)
def test_a_deal_goes_as_in_the_engine(rules):
    game = game_of(rules)
    pyspiel.random_sim_test(game, 1, serialize=False, verbose=False)
    *_, state = random_states(game, 1)
    first, second = position_of(state).score
    assert position_of(state).done
    assert state.returns() == [first - second, second - first] * (rules.seats // 2)
    assert len(cards_dealt(state)) == game.max_chance_nodes_in_history()


def test_the_utilities_are_bounded_by_all_that_a_side_can_score():
    game = load_game("scopa", {"napola": True, "re_bello": True})
    assert (game.min_utility(), game.max_utility()) == (-33, 4 + 18 + 10 + 1)


@each_walked
def test_every_deal_has_one_path_and_the_same_chance(rules):
    size = rules.hand_size
    dealt = game_of(rules).max_chance_nodes_in_history()
    cuts = [0, *range(rules.table_size, dealt + 1, size)]
    deals = {
        tuple(card for a, b in itertools.pairwise(cuts) for card in sorted(deck[a:b]))
        for deck in itertools.permutations(rules.pack)
        if not rules.redeal_kings or sum(card.rank == 10 for card in deck[: cuts[1]]) < 3
    }
    found = {tuple(cards_dealt(node)): reach for node, reach in tree(rules) if node.is_terminal()}
    assert found == pytest.approx(dict.fromkeys(deals, 1 / len(deals)))


def test_every_move_has_one_sequence_of_actions():
    state, position = crowded()
    assert len(position.legal_moves) > 40
    assert sorted(move for move, _ in whole_moves(state)) == list(position.legal_moves)
    assert state.action_to_string(4) == "play 5D"
    assert state.child(4).action_to_string(0) == "take 1D"


@pytest.mark.parametrize("rules", [WAYS, ROUNDS, FOUR_SEATS], ids=["ways", "rounds", "four"])
def test_information_states_are_equal_just_when_a_seat_has_seen_the_same(rules):
    rows = set()
    for state, _ in tree(rules):
        steps = [(step.player, step.action) for step in state.full_history()]
        for seat in range(rules.seats):
            # The number of each card after the table tells whose it is.
            numbers = itertools.count(-rules.table_size)
            seen = tuple(
                action
                if player >= 0
                or (number := next(numbers)) < 0
                or number // rules.hand_size % rules.seats == seat
                else None
                for player, action in steps
            )
            known = state.information_state_string(seat), *state.information_state_tensor(seat)
            observed = state.observation_string(seat), *state.observation_tensor(seat)
            rows.add(((seat, seen), known[0], known[1:], observed[0], observed[1:]))
    seen, strings, tensors, shown, planes = (len(set(column)) for column in zip(*rows, strict=True))
    assert len(rows) == seen == strings == tensors
    assert len({row[3:] for row in rows}) == shown == planes


def test_an_observation_shows_the_engines_cards():
    game = load_game("scopa")
    state = [node for node in random_states(game, 2) if node.is_player_node()][21]
    position, observer = position_of(state), make_observation(game)
    observer.set_from(state, 1)
    rows = [
        tuple(np.flatnonzero(row))
        for key in ("hand", "table", "piles")
        for row in observer.dict[key]
    ]
    assert rows == [position.hands[1], position.table, *position.piles]
    assert observer.dict["last_taker"].tolist() == np.eye(2)[position.last_taker].tolist()
    assert observer.tensor.tolist() == state.observation_tensor(1)


def test_the_public_observation_holds_no_hand():
    game, private = load_game("scopa_tiny"), pyspiel.PrivateInfoType
    first, other = after(game, "1D 3D 4D 7D 1C 3C 4C 3D"), after(game, "1D 3D 1C 3C 4D 7D 7C 3D")
    for kind, is_equal in (private.NONE, True), (private.ALL_PLAYERS, False):
        seen = pyspiel.IIGObservationType(public_info=True, perfect_recall=True, private_info=kind)
        observer, tensors = make_observation(game, seen), []
        for seat, state in enumerate([first, other]):
            observer.set_from(state, seat)
            tensors.append(observer.tensor.tolist())
        assert (tensors[0] == tensors[1]) == is_equal
        assert (observer.string_from(first, 0) == observer.string_from(other, 1)) == is_equal


@pytest.mark.parametrize("name", ["scopa", "scopone_classico"])
def test_a_resampled_state_looks_the_same_to_its_seat(name):
    game, changed = load_game(name), 0
    sampler = pyspiel.UniformProbabilitySampler(5, 0.0, 1.0)
    for number, state in enumerate(random_states(game, 3)):
        seat = number % game.num_players()
        other = state.resample_from_infostate(seat, sampler)
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert len(other.history()) == len(state.history())
        changed += other.history() != state.history()
    assert changed > 40


@pytest.mark.parametrize(
    ("actions", "seat"), [("1C 2D 1S 1D 3D 2D", 0), ("1C 2D 1S 1D 3D 2D", 1), ("1C 3D 1S 1D", 1)]
)
def test_resampling_follows_the_chance_of_the_cards(actions, seat):
    state, sampler = after(game_of(WAYS), actions), random.Random(0).random
    known = state.information_state_string(seat)
    fits = {str(s): reach for s, reach in tree(WAYS) if s.information_state_string(seat) == known}
    drawn = Counter(str(state.resample_from_infostate(seat, sampler)) for _ in range(400))
    shares = {world: reach / sum(fits.values()) for world, reach in fits.items()}
    assert {world: count / 400 for world, count in drawn.items()} == pytest.approx(shares, abs=0.07)


def test_games_and_states_survive_copying_and_storing():
    game = pyspiel.load_game("scopa_tiny(napola=true,pack=1d 2d 3d 1c 1s,hand_size=2)")
    assert str(game) == "scopa_tiny(hand_size=2,napola=True,pack=1D 2D 3D 1C 1S)"
    for twin in pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game)), copy.deepcopy(game):
        assert twin.rules == game.rules
    state = crowded()[0].child(4)
    stored = pyspiel.serialize_game_and_state(state.get_game(), state)
    twins = pickle.loads(pickle.dumps(state)), copy.deepcopy(state), copy.copy(state), state.clone()
    for twin in *twins, pyspiel.deserialize_game_and_state(stored)[1]:
        twin.apply_action(0)
        assert twin.history() == [*state.history(), 0]
        assert twin.information_state_string() == state.child(0).information_state_string()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: after(game_of(WAYS), "1C 1S"), r"action 20 is not legal.*0 \(1D\)"),
        (lambda: after(game_of(WAYS), "1C 2D 1D"), "action 0 is not legal"),
        (lambda: after(game_of(KINGS), "10D 10C"), "action 19 is not legal"),
        (lambda: crowded()[0].apply_action(99), r"action 99 is not legal.*4 \(5D\)"),
        (lambda: pyspiel.load_game("scopa_tiny(hand_size=4)"), "cannot fill"),
        (lambda: load_game("scopa", {"napoli": True}), "Did you mean 'napola'"),
        (lambda: make_observation(load_game(), params={"all": True}), "no parameters"),
        (lambda: crowded()[0].resample_from_infostate(2, random.random), "player_id"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.slow
def test_another_process_names_the_extra_opens_a_state_and_ends_cleanly():
    code = """
import pickle, sys
sys.modules["pyspiel"] = None
try:
    import scopa_env.adapters.openspiel
except ImportError as error:
    print(error)
del sys.modules["pyspiel"]
print(pickle.loads(bytes.fromhex(sys.argv[1])))
"""
    run = python("-c", code, pickle.dumps(after(load_game(), "1D 7D")).hex())
    assert run.returncode == 0, run.stderr
    assert "pip install '.[openspiel]'" in run.stdout
    assert run.stdout.endswith("+1D +7D\n")
