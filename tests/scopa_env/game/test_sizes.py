import pickle

import gymnasium
import numpy as np
import pytest

import agents
import scopa_env
from scopa_env import GAMES, SMALL_GAMES, InputError, Position, Record, Rules, View, read_records
from scopa_env.game.rules import house_rules, resolve_rules
from tests.helpers import SMALL, play_beside_the_reference, random_positions

TINY = "1D 3D 4D 7D 1C 3C 4C 7C"


@pytest.mark.parametrize(
    ("rules", "pack", "seats", "hand", "table", "plays", "never_dealt"),
    [
        (Rules("scopa_tiny"), 8, 2, 3, 1, 6, 1),
        (Rules("scopa_small"), 12, 2, 3, 2, 6, 4),
        (Rules("scopone_tiny"), 8, 4, 2, 0, 8, 0),
        (Rules("scopa_small", hand_size=2), 12, 2, 2, 2, 4, 6),
        (Rules("scopa", hand_size=4, table_size=5), 40, 2, 4, 5, 32, 3),
        (Rules("scopone", hand_size=4), 40, 4, 4, 0, 16, 24),
    ],
    ids=str,
)
def test_only_scopa_deals_again_and_the_rest_stays_face_down(
    rules, pack, seats, hand, table, plays, never_dealt
):
    first, *_, last = positions = list(random_positions(rules, 0))
    end = last.play(last.legal_moves[0])
    assert (len(rules.pack), len(first.table), len(positions)) == (pack, table, plays)
    assert list(map(len, first.hands)) == [hand] * seats
    assert len(end.pack) == never_dealt
    assert end.view(0).unseen == tuple(sorted(end.pack))


def test_the_small_games_stand_beside_the_full_ones():
    assert GAMES == ("scopa", "scopone", "scopone_classico")
    assert SMALL_GAMES == ("scopa_tiny", "scopa_small", "scopone_tiny")
    assert [Rules(game).partial_primiera for game in GAMES + SMALL_GAMES] == [False] * 3 + [
        True
    ] * 3
    assert Rules("scopa_tiny").pack == Rules("scopone_tiny").pack == scopa_env.parse_cards(TINY)
    assert not Rules("scopa_tiny", partial_primiera=False).partial_primiera


def test_a_settebello_that_was_never_dealt_scores_for_nobody():
    position = Position.from_deck("1D 3D 4D 1C 3C 4C 7C 7D", Rules("scopa_tiny"))
    while not position.done:
        position = position.play(position.legal_moves[0])
    assert [side["settebello"] for side in position.points] == [0, 0]
    # Both piles lack spade and bastoni, and one still has the primiera.
    assert sum(side["primiera"] for side in position.points) == 1


def test_a_pack_is_the_same_in_any_order_and_form():
    rules = Rules("scopa_tiny", pack="7c, a♦ 3D 2S 4D 7D 1C")
    assert rules == Rules("scopa_tiny", pack=np.array([0, 2, 3, 6, 10, 16, 21]))
    assert house_rules(rules) == {"pack": "1D 3D 4D 7D 1C 7C 2S"}
    assert house_rules(Rules("scopa_tiny", pack=TINY.split()[::-1])) == {}
    assert resolve_rules("scopa_tiny", house_rules(rules)) == eval(repr(rules)) == rules
    assert pickle.loads(pickle.dumps(rules)) == rules
    for head in (rules, "Scopa Tiny pack = [7c, 1d, 3d, 2s, 4d, 7d, 1c] target=11"):
        assert View.parse(f"{head}; hand 1D 3D 2S; table 7C").rules == rules


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hand_size": 4}, "8 cards cannot fill 2 hands of 4 and a table of 1, which need 9"),
        ({"seats": 4}, "cannot fill 4 hands of 3"),
        ({"pack": ""}, "A pack of 0 cards"),
        ({"pack": f"{TINY} 7d"}, "names 7D twice"),
        ({"pack": 8}, "The rule pack lists cards"),
        ({"pack": "1 3 4 7"}, "'1' is not a card"),
        ({"hand_size": 0}, "hand_size must be a whole number from 1 to 10"),
        ({"table_size": 9}, "table_size must be a whole number from 0 to 8"),
        ({"table_size": True}, "table_size must be a whole number"),
    ],
)
def test_impossible_sizes_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Rules("scopa_tiny", **changes)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hands 1D 3D 5D / 1C 3C 4C; table 7D", "5D is in seat 0's hand, but scopa_tiny is played"),
        ("hands 1D 3D / 1C 3C 4C; table 7D", r"holds 3 cards, not 2 .* In no place: 4D 7C"),
        ("hands - / -; piles 1D 3D 4D 7D / 1C 3C 4C 7C", "only ever deals 7"),
    ],
)
def test_a_position_must_fit_its_game(line, message):
    with pytest.raises(InputError, match=message):
        Position.parse(f"scopa_tiny; {line}")


def test_a_missing_last_taker_is_a_warning_if_the_card_that_would_take_may_never_come():
    with pytest.warns(UserWarning, match="Say which seat took last"):
        View.parse("scopa_small; hand 1D; table 3D 7D; piles 1C 1S 4C 4S / -")


@pytest.mark.parametrize("name", ["ScopaTiny", "ScopaSmall", "ScoponeTiny"])
def test_gymnasium_has_them_with_the_same_spaces_and_takes_their_decks(name):
    full = gymnasium.make("scopa_env/Scopa-v0")
    envs = gymnasium.make_vec(f"scopa_env/{name}-v0", 2, opponent="expert", seat=0)
    assert envs.single_observation_space == full.observation_space
    assert envs.single_action_space == full.action_space
    rules = envs.call("position")[0].rules if envs.reset() else None
    deck = np.array(rules.pack[::-1])
    for options in ({"deck": deck}, {"decks": np.array([deck, deck])}):
        masks = envs.reset(options=options)[0]["action_mask"]
        assert np.flatnonzero(masks[1]).tolist() == sorted(deck[: rules.hand_size])
    with pytest.raises(InputError, match=f"each of the {len(deck)} cards of its game"):
        envs.reset(options={"decks": np.array([range(len(deck))] * 2)})


@pytest.mark.parametrize("rules", SMALL, ids=str)
def test_the_baselines_and_a_search_play_every_size(rules):
    for name in ("random", "greedy", "expert", "ismcts:20", "master:4:expert"):
        play_beside_the_reference(agents.load(name, rules.game, rules=rules), rules)


@pytest.mark.parametrize("name", ["easy", "medium@1", "hard", "master:8", "sample:hard_net"])
def test_a_shipped_level_says_that_it_does_not_play_them(name):
    with pytest.raises(InputError, match=r"and not scopa_tiny\. Name nash"):
        agents.load(name, "scopa_tiny")


def test_records_hold_the_short_decks_and_are_reviewed_and_exported():
    rules, settings = SMALL[3], {"records": True, "exploitability": False, "progress": False}
    agents.evaluate(["expert", "random"], rules=rules, matches=2, out="out", **settings)
    record, *_ = read_records("out/records/0-1.jsonl")
    assert record.rules == rules
    assert sorted(record.deals[-1].deck) == list(rules.pack)
    assert Record.from_json(record.to_json()) == record
    assert agents.export_dataset([record], numpy="data", progress=False)["episodes"] == 1
    advice = agents.advise("scopa_tiny; hand 7D 1C; table 7C; piles 4D 3C 1D / -", looks=2)
    assert (advice.player, str(advice.moves[0].move)) == ("master:expert", "7D takes 7C")
