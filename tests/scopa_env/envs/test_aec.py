"""The PettingZoo environments."""

import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

import scopa_env
from scopa_env import GAMES, OBSERVATION, Card, InputError, Move
from scopa_env.players.built_in import RandomPlayer
from tests import reference
from tests.helpers import HOUSE, STANDARD, deck_with, random_touches

SEVERAL_WAYS = deck_with("7C 9B 10B 8S 9S 10S 1D 6C 3S 4B")


def snapshot(env):
    return pickle.dumps((env.state(), env.agent_selection, env.rewards, env.infos, env.last()[1]))


@pytest.mark.parametrize(
    "keywords", [{}, {"episode": "match"}, {"episode": "match", "observation": "cards"}], ids=str
)
@pytest.mark.parametrize("game", [*GAMES, "scopa_small", "scopone_tiny"])
def test_pettingzoo_tests_pass_without_warnings(game, keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if tuple(map(int, pettingzoo.__version__.split(".")[:2])) < (1, 28):
            # Older ones say this of every observation with a mask, except their own games'.
            warnings.filterwarnings("ignore", "Observation space for each agent probably should be")
            warnings.filterwarnings("ignore", "Observation is not a NumPy array")
        api_test(scopa_env.env(game, **keywords), num_cycles=300)
        seed_test(lambda: scopa_env.env(game, **keywords))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_games_are_registered():
    env = pettingzoo.make("aec", "scopa_env/scopone-v0", episode="match")
    assert (str(env), len(env.possible_agents)) == ("scopone_v0", 4)


def moves_by_touches(env, plays):
    """Every move that some sequence of touches completes."""
    history = env.position().history
    if len(history) > plays:
        return {history[-1].move}
    found = set()
    for card in np.flatnonzero(env.last()[0]["action_mask"]):
        branch = copy.copy(env)
        branch.step(card)
        found |= moves_by_touches(branch, plays)
    return found


@pytest.mark.parametrize("rules", STANDARD + HOUSE, ids=str)
def test_every_legal_move_can_be_entered_by_touches(rules):
    env, player, choices = scopa_env.env(rules.game, rules=rules), RandomPlayer(), 0
    env.reset(seed=0)
    while choices < 4:
        view = env.view(env.agent_selection)
        if view.to_move is None:
            env.reset()
            continue
        legal = view.legal_moves
        if view.pending is None and len(legal) > len(view.hand):
            choices += 1
            assert moves_by_touches(env, len(view.history)) == set(legal)
        env.step(player.act(view))


def test_a_choice_of_ways_keeps_the_turn_and_shows_what_each_touch_wins():
    env = scopa_env.env()
    env.reset(options={"deck": SEVERAL_WAYS})
    assert env.last()[0]["observation"][OBSERVATION["worth"]][Card("7C")] == pytest.approx(65 / 50)
    env.step(Card("7C"))
    observation, reward, *_ = env.last()
    assert (env.agent_selection, reward, env.view("player_0").pending) == (
        "player_0",
        0,
        Card("7C"),
    )
    assert env.view("player_0").touched == ()
    assert set(np.flatnonzero(observation["action_mask"])) == set(SEVERAL_WAYS[6:10])
    worth = observation["observation"][OBSERVATION["worth"]] * 50
    assert worth[SEVERAL_WAYS[6:10]].round().tolist() == [65, 65, 48, 48]
    env.step(Card("4B"))
    assert env.position().history[0].move == Move("7C", "3S 4B")


@pytest.mark.parametrize("reward", ["points", "win"])
@pytest.mark.parametrize("rules", STANDARD, ids=str)
def test_a_match_follows_the_reference_and_pays_its_margin(rules, reward):
    env, player = scopa_env.env(rules.game, episode="match", reward=reward), RandomPlayer()
    env.reset(seed=3)
    returns, score, deals, infos = dict.fromkeys(env.agents, 0), [0, 0], 0, {}
    while max(score) < 11 or score[0] == score[1]:
        deck = reference.dealt_deck(rules, 3, deal=deals)
        deal = reference.Deal(rules, deck, leader=deals % rules.seats)
        while not deal.over:
            assert env.agent_selection == f"player_{deal.seat}"
            view = env.view(env.agent_selection)
            assert (list(view.hand), list(view.score)) == (sorted(deal.hands[deal.seat]), score)
            assert view.last_taker == deal.last_taker
            while env.agent_selection == f"player_{deal.seat}" and not env.last()[2]:
                returns[env.agent_selection] += env.last()[1]
                env.step(player.act(env.view(env.agent_selection)))
                if env.view(env.agent_selection).pending is None:
                    break
            deal.play(player._plan[1].card, player._plan[1].taken)
        score = [old + sum(new.values()) for old, new in zip(score, deal.points(), strict=True)]
        deals += 1
    for agent in env.agent_iter():
        _, last_reward, terminated, _, infos[agent] = env.last()
        returns[agent] += last_reward
        assert terminated is True
        env.step(player.act(env.view(agent)))
    margin = score[0] - score[1] if reward == "points" else np.sign(score[0] - score[1])
    assert list(returns.values()) == [margin, -margin] * (rules.seats // 2)
    assert sum(v for k, v in infos["player_1"].items() if k.startswith("own_")) == score[1]


def test_editing_an_info_changes_no_other():
    first, second = scopa_env.env(), scopa_env.env()
    first.reset(), second.reset()
    first.last()[-1]["own_scope"] = first.infos["player_0"]["own_cards"] = 9
    first.reset()
    assert {*first.last()[-1].values(), *second.infos["player_0"].values()} == {0}


def test_a_scopa_is_paid_at_once():
    env = scopa_env.env()
    env.reset(options={"deck": deck_with("10C 9B 8B 8S 9S 10S 1D 2D 3D 4D")})
    env.step(Card("10C"))
    assert env.rewards == {"player_0": 1, "player_1": -1}
    assert (env.infos["player_0"]["own_scope"], env.infos["player_1"]["other_scope"]) == (1, 1)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
def test_a_copy_made_in_mid_move_goes_on_alone_and_alike(clone):
    env, generator = scopa_env.env(episode="match"), np.random.default_rng(0)
    env.reset(seed=1, options={"deck": SEVERAL_WAYS})
    env.step(Card("7C"))
    twin = clone(env)
    while not env.last()[2]:
        card = random_touches(env.last()[0]["action_mask"], generator)
        env.step(card)
        assert twin.state().tolist() != env.state().tolist()
        twin.step(card)
        assert (twin.state().tolist(), twin.rewards) == (env.state().tolist(), env.rewards)


@pytest.mark.parametrize(
    ("action", "message"),
    [(Card("8S"), r"8S \(action 27\).*7C 9B 10B"), (40, "action 40"), (-1, "action -1"),
     (2**70, "cannot touch"), (16.0, "an integer"), ("7C", "an integer"), (None, "an integer"),
     (True, "an integer"), (np.array([16]), "an integer")],
)  # fmt: skip
def test_a_bad_action_is_refused_and_changes_nothing(action, message):
    env = scopa_env.env()
    env.reset(options={"deck": SEVERAL_WAYS})
    before = snapshot(env)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert snapshot(env) == before


@pytest.mark.parametrize("kind", [int, np.int8, np.uint64, np.array])
def test_every_kind_of_integer_is_an_action(kind):
    env = scopa_env.env()
    env.reset(options={"deck": SEVERAL_WAYS})
    env.step(kind(16))
    assert env.view("player_0").pending == 16


def test_an_illegal_action_can_be_replaced_by_a_seeded_one():
    histories = []
    for _ in range(2):
        env = scopa_env.env(illegal="random")
        env.reset(seed=0)
        with pytest.warns(UserWarning, match="random legal action") as caught:
            env.step(99), env.step(99)
        assert len(caught) == 1
        assert sum(info["illegal_action"] for info in env.infos.values()) == 1
        histories.append(env.position().history)
    assert histories[0] == histories[1] != ()


@pytest.mark.filterwarnings("ignore:Illegal action")
def test_the_state_passes_pettingzoos_test():
    from pettingzoo.utils.conversions import turn_based_aec_to_parallel

    def make():
        return scopa_env.env("scopone", illegal="random")

    state_test(make(), turn_based_aec_to_parallel(make()))


@pytest.mark.parametrize(
    "deck", [range(39), [0] * 40, range(1, 41), 7, np.arange(40.0), "7D", [*range(40), 0]]
)
def test_a_bad_deck_is_refused_and_changes_nothing(deck):
    env = scopa_env.env()
    env.reset(seed=0)
    before = snapshot(env)
    with pytest.raises(InputError, match="each of the 40 cards once"):
        env.reset(seed=1, options={"deck": deck})
    assert snapshot(env) == before


@pytest.mark.parametrize(
    "use",
    [lambda e: e.step(0), lambda e: e.observe("player_0"), lambda e: e.last(), lambda e: e.state()],
)
def test_use_before_reset_is_refused(use):
    with pytest.raises(InputError, match=r"Call reset\(\)"):
        use(scopa_env.env())


@pytest.mark.parametrize(
    "keywords",
    [
        {"version": 1},
        {"episode": "hand"},
        {"reward": "score"},
        {"render_mode": "x"},
        {"observation": "card"},
    ],
)
def test_unknown_keywords_values_are_refused(keywords):
    with pytest.raises(InputError, match=next(iter(keywords))):
        scopa_env.env(**keywords)


def test_text_shows_the_table_the_hands_and_a_pending_card():
    env = scopa_env.env(render_mode="ansi")
    env.reset(options={"deck": SEVERAL_WAYS})
    env.step(Card("7C"))
    assert "table    1D 6C 3S 4B\nseat 0 > 7C 9B 10B  (playing 7C" in env.render()


@pytest.mark.filterwarnings("ignore:Illegal action")
@pytest.mark.filterwarnings("error::UserWarning:pettingzoo")
@pytest.mark.parametrize("keywords", [{}, {"episode": "match"}, {"observation": "cards"}], ids=str)
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoos_parallel_tests_pass(game, keywords):
    parallel_api_test(scopa_env.parallel_env(game, **keywords), num_cycles=400)
    parallel_seed_test(lambda: scopa_env.parallel_env(game, **keywords, illegal="random"))


def test_only_the_movers_action_counts_and_rewards_add_up_to_the_margin():
    env, generator = scopa_env.parallel_env("scopone"), np.random.default_rng(0)
    with pytest.raises(InputError, match="No game has been dealt"):
        env.step({})
    seen, totals = env.reset(seed=0)[0], np.zeros(4)
    with pytest.raises(InputError, match="player_0's turn"):
        env.step({"player_1": 0})
    while env.agents:
        assert sum(arrays["action_mask"].any() for arrays in seen.values()) == 1
        actions = {
            agent: random_touches(arrays["action_mask"], generator)
            for agent, arrays in seen.items()
        }
        seen, rewards, ended, truncated, infos = env.step(actions)
        totals += list(rewards.values())
    ours, theirs = env.aec.position().score
    assert totals.tolist() == [ours - theirs, theirs - ours] * 2
    assert list(ended.values()) == [True] * 4
    assert list(truncated.values()) == [False] * 4
    assert {type(value) for info in infos.values() for value in info.values()} == {int}
    with pytest.raises(InputError, match="episode is over"):
        env.step(actions)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_parallel_games_are_registered():
    env = pettingzoo.make("parallel", "scopa_env/scopone-v0", history=True)
    assert len(env.reset(seed=0)[0]["player_3"]["observation"]) == 4063
