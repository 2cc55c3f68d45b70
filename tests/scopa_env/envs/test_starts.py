import copy

import gymnasium
import numpy as np
import pytest

import scopa_env
from scopa_env import InputError, Position, Rules
from tests.helpers import HOUSE, STANDARD, from_its_cards, random_positions, typed

LAST_CARD = "hands - / 9B; table 8C; piles 7D 7C / ...; last_taker 1"


def starts(rules, step=7):
    return [from_its_cards(game) for game in list(random_positions(rules, 3))[::-step]]


def still_to_come(start, end, seat):
    lead = [
        score - before - scope
        for score, before, scope in zip(end.score, start.score, start.scope, strict=True)
    ]
    return lead[seat % 2] - lead[1 - seat % 2]


@pytest.mark.parametrize("rules", STANDARD + HOUSE[::3], ids=str)
def test_the_aec_and_parallel_returns_are_the_points_still_to_come(rules):
    env = scopa_env.parallel_env(rules.game, rules=rules)
    for start in starts(rules):
        seen, infos = env.reset(options={"position": start})
        assert (env.aec.position(), env.aec.agent_selection) == (start, f"player_{start.to_move}")
        assert infos["player_1"]["own_scope"] == start.scope[1]
        returns = np.zeros(rules.seats)
        while env.agents:
            seen, rewards, *_ = env.step(
                {a: arrays["action_mask"].argmax() for a, arrays in seen.items()}
            )
            assert sum(rewards.values()) == 0
            returns += list(rewards.values())
        end = env.aec.position()
        assert returns.tolist() == [still_to_come(start, end, seat) for seat in range(rules.seats)]


@pytest.mark.parametrize("seat", [None, 2])
def test_the_learner_takes_the_seat_to_move_unless_it_has_its_own(seat):
    env = gymnasium.make("scopa_env/Scopone-v0", seat=seat)
    for start in starts(Rules("scopone"))[1:]:
        seen, _ = env.reset(options={"position": str(start)})
        assert env.seat == (start.to_move if seat is None else seat)
        assert len(env.position().history) == (env.seat - start.to_move) % 4
        total, ended = 0, False
        while not ended:
            seen, reward, ended, _, _ = env.step(seen["action_mask"].argmax())
            total += reward
        assert total == still_to_come(start, env.position(), env.seat)


def test_each_game_of_a_batch_or_a_vector_starts_from_its_own_position():
    positions = [*starts(Rules("scopone")), None]
    games = scopa_env.batch("scopone", len(positions))
    games.reset(seed=0)
    expected = [*positions[:-1], games.position(len(games) - 1)]
    for given in ({"positions": positions}, {"options": {"positions": positions}}):
        out = games.reset(seed=0, **given)
        assert list(map(games.position, range(len(games)))) == expected
        assert out.seat.tolist() == [game.to_move for game in expected]
        assert (out.observation == games.views().observation()["observation"]).all()
        assert out.points[:, :, 4].tolist() == [list(game.scope) for game in expected]
    assert games.step_moves([0] * len(games)).done.tolist() == [True] + [False] * (len(games) - 1)

    envs = gymnasium.make_vec("scopa_env/Scopone-v0", len(positions))
    envs.reset(seed=0, options={"position": positions[2]})
    mask = np.arange(len(positions)) < 2
    envs.reset(options={"positions": positions, "reset_mask": mask})
    assert list(envs.call("position")) == positions[:2] + [positions[2]] * (len(positions) - 2)


@pytest.mark.parametrize(("score", "reward"), [("0-0", 0), ("10-9", -1)])
def test_a_match_goes_on_with_the_decks_of_the_environments_seed(score, reward):
    start, later = typed(f"match; score {score}; {LAST_CARD}"), []
    for seed in (0, 0, 1):
        env = scopa_env.env(episode="match", reward="win")
        env.reset(seed=seed, options={"position": start})
        env.step(38)
        assert (env.rewards["player_0"], env.terminations["player_0"]) == (reward, reward != 0)
        later.append(env.position())
    assert later[0] == later[1]
    assert (later[0] == later[2], later[0].leader) == ((True, 0) if reward else (False, 1))


@pytest.mark.parametrize(
    ("given", "message"),
    [(lambda: typed("hands /; piles 7D 7C / ..."), "finished, at 1-3"),
     (lambda: typed("match; hands /; piles 7D 7C / ..."), "next_deal"),
     (lambda: Position.from_deck(range(40), Rules("scopone")), "of scopone, but .* plays scopa"),
     (lambda: typed(f"scopa napola; {LAST_CARD}"), "napola=True"),
     (lambda: typed(f"match; {LAST_CARD}"), "episode='match'"),
     (lambda: typed(LAST_CARD).view(1), r"not a View. view.sample\(\)"),
     (lambda: "hands 7D / 7D", "7D is in two places")],
)  # fmt: skip
def test_a_bad_position_changes_no_environment(given, message):
    makers = [
        scopa_env.env,
        lambda: gymnasium.make("scopa_env/Scopa-v0"),
        lambda: gymnasium.make_vec("scopa_env/Scopa-v0", 2),
        lambda: scopa_env.batch(size=2),
    ]
    for number, env in enumerate(make() for make in makers):
        env.reset(seed=1)
        twin, place = copy.deepcopy(env), [1] * (number > 1)
        options = {"positions": [None, given()]} if place else {"position": given()}
        with pytest.raises(InputError, match="Game 1: .*" * bool(place) + message):
            env.reset(seed=2, options=options)
        assert env.position(*place) == twin.position(*place)
        env.reset(), twin.reset()
        assert env.position(*place) == twin.position(*place)


def test_starts_that_contradict_the_environment_or_each_other_are_refused():
    position, games = typed(LAST_CARD), scopa_env.batch(size=2)
    with pytest.raises(InputError, match=r"seat 0 has no card left.* Set seat to 1"):
        gymnasium.make("scopa_env/Scopa-v0", seat=0).reset(options={"position": position})
    with pytest.raises(InputError, match="At 12-0 a match to 11 is over"):
        scopa_env.env(episode="match").reset(
            options={"position": typed(f"score 12-0; {LAST_CARD}")}
        )
    with pytest.raises(InputError, match="deck or position, not both"):
        scopa_env.env().reset(options={"position": position, "deck": range(40)})
    with pytest.raises(InputError, match="for each of the 2 games"):
        games.reset(positions=[position])
    with pytest.raises(InputError, match="as a keyword or as an option"):
        games.reset(positions=[position] * 2, options={"positions": [position] * 2})
