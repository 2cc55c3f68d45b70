"""The PettingZoo environment in words."""

import pickle

import pytest
from pettingzoo.test import api_test, seed_test

import scopa_env
from scopa_env import InputError, Move, Position
from scopa_env.players import RandomPlayer

POSITION = Position.parse("scopa; hands 9B 1C 2C / 3B 6B 7B; table 4D 4C 5D 5S")


@pytest.mark.filterwarnings("ignore:.*(not a NumPy array|probably should be)")
@pytest.mark.parametrize("game", ["scopa", "scopone_tiny"])
def test_pettingzoos_tests_pass(game):
    api_test(scopa_env.text_env(game), num_cycles=20)
    seed_test(lambda: scopa_env.text_env(game, language="it"), num_cycles=10)


@pytest.mark.parametrize(
    "keywords",
    [{"rules": {"quindici": True, "target": 4}, "episode": "match"},
     {"game": "scopone", "other_play": True, "reward": {"scope": 2}}],
    ids=str,
)  # fmt: skip
def test_it_is_the_usual_environment_a_whole_move_at_a_time(keywords):
    env, usual = scopa_env.text_env(**keywords, language="it"), scopa_env.env(**keywords)
    env.reset(seed=2), usual.reset(seed=2)
    player, touches, moves = RandomPlayer(), 0, 0
    for agent in env.agent_iter():
        prompt, *rest = env.last()
        view = usual.view(agent)
        assert (agent, prompt, *rest) == (
            usual.agent_selection,
            view.prompt("it"),
            *usual.last()[1:],
        )
        usual.step(player.act(view))
        while usual.agents and usual.view(agent).pending is not None:
            usual.step(player.act(usual.view(agent)))
            touches += 1
        env.step(None if rest[1] else f"Gioco {player._plan[1]}.")
        moves += 1
    assert env.position() == usual.position()
    assert moves > 40
    assert touches > 0 or "other_play" in keywords


@pytest.mark.parametrize(
    ("action", "reason"),
    [("9B", "more than one way"), ("3B", "not a card that you can play"), (1, "not text"),
     (None, "not text"), (Move("9B"), "cannot make that capture"), (Move("3B"), "not a card")],
)  # fmt: skip
def test_a_bad_reply_is_refused_with_its_reason_and_can_be_tried_again(action, reason):
    env = scopa_env.text_env()
    env.reset(options={"position": POSITION})
    with pytest.raises(InputError, match=reason):
        env.step(action)
    assert env.position() == POSITION
    env.step(Move("9B", "4C 5S"))
    assert env.position() == POSITION.play(Move("9B", "4C 5S"))


def test_a_bad_reply_can_be_replaced_by_a_seeded_whole_move():
    env, made = scopa_env.text_env(illegal="random"), []
    with pytest.warns(UserWarning, match="does not choose a move") as caught:  # noqa: PT031
        for seed in [*range(12), 0]:
            env.reset(seed=seed, options={"position": POSITION})
            env.step("Scopa!")
            assert (env.agent_selection, env.infos["player_0"]["illegal_action"]) == ("player_1", 1)
            made.append(env.position().history[0].move)
    assert (len(caught), made[0]) == (1, made[-1])
    assert {len(move.taken) for move in made} == {0, 2}


def test_a_pickle_keeps_the_language_and_holds_prompts_as_plain_text():
    env = scopa_env.text_env("scopone", language="it", render_mode="ansi")
    env.reset(seed=0)
    env.step("1")
    twin, prompt = pickle.loads(pickle.dumps((env, env.last()[0])))
    assert (twin.last(), type(prompt)) == (env.last(), str)
    assert env.render().count("hidden") == 3


def test_the_reason_for_a_refusal_is_in_the_prompts_language():
    env = scopa_env.text_env(language="it")
    env.reset()
    with pytest.raises(InputError, match=r"^La risposta non sceglie una mossa\.$"):
        env.step("Boh!")
