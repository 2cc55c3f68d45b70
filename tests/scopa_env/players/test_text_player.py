import copy

import pytest

from scopa_env import InputError, Positions, TextPlayer, View
from scopa_env.players import RandomPlayer

VIEW = View.parse("scopa; hand 4C 7C 2B; table 6D 1C 3S 4B")


class Scripted:
    """Gives one reply to all the prompts of a call, and keeps the calls."""

    def __init__(self, *replies):
        self.replies, self.calls = replies, []

    def __call__(self, prompts):
        self.calls.append(prompts)
        return [self.replies[min(len(self.calls), len(self.replies)) - 1]] * len(prompts)


def counts(player):
    return player.replies, player.illegal_replies, player.random_moves


def test_it_asks_in_batches_and_never_about_a_forced_move():
    games = Positions.deal("scopa", 10, seed=0)
    late = games
    for _ in range(4):
        late = late.play([0] * 10)
    views = Positions.join([late[late.move_counts == 1], games]).views()
    model = Scripted("Move: 2")
    choices = TextPlayer(model, batch_size=4).choose_batch(views)
    assert choices.tolist() == [0] * (len(views) - 10) + [1] * 10
    assert len(views) > 10
    assert [len(call) for call in model.calls] == [4, 4, 2]
    assert model.calls[0][0] == games.views()[0].prompt()


@pytest.mark.parametrize(
    ("language", "reason"), [("en", "7C can take in more than one way"), ("it", "7C può prendere")]
)
def test_it_asks_again_with_the_reason(language, reason):
    model = Scripted("7C", "7C takes 3S and 4B")
    player = TextPlayer(model, language=language)
    assert str(player.choose(VIEW)) == "7C takes 3S 4B"
    [first], [second] = model.calls
    assert reason in second.removeprefix(first)
    assert second.startswith(VIEW.prompt(language))
    assert counts(player) == (2, 1, 0)


@pytest.mark.parametrize("reply", ["I pass", None, "1" * 300_000], ids=["pass", "None", "long"])
def test_in_the_end_it_plays_a_seeded_random_move(reply):
    views = Positions.deal("scopone", 20, seed=0).views()
    player = TextPlayer(Scripted(reply), retries=2)
    player.reseed(5)
    twin = copy.copy(player)
    choices = player.choose_batch(views).tolist()
    assert choices == RandomPlayer(5).choose_batch(views).tolist() == [*twin.choose_batch(views)]
    assert counts(player) == counts(copy.copy(player)) == (60, 60, 20)


@pytest.mark.parametrize("answer", ["1", None, [], ["1", "1"], [{"content": "1"}], {"1": 1}, [1]])
def test_a_function_that_gives_no_list_of_replies_is_named(answer):
    with pytest.raises(InputError, match="mine's function must give a list with one text"):
        TextPlayer(lambda prompts: answer, "mine").choose(VIEW)


@pytest.mark.parametrize(
    "keywords",
    [{"fn": "gpt"}, {"retries": -1}, {"batch_size": 0}, {"language": "x"}, {"prompt_version": 0}],
)
def test_a_bad_argument_is_refused(keywords):
    [name] = keywords
    with pytest.raises(InputError, match=name.replace("fn", "function").replace("t_v", "t v")):
        TextPlayer(**{"fn": list} | keywords)
