"""The two returns between which a normalised score runs from 0 to 1, as in D4RL."""

from functools import cache

import numpy as np

from agents.evaluation.duplicate import play_duplicate
from agents.evaluation.summary import leads
from agents.lockstep import Decks
from scopa_env import Rules
from scopa_env.players import Pair, load

REFERENCE_EPISODES = 4000


@cache
def reference_scores(rules: Rules, episode: str, reward: str) -> tuple[float, float]:
    """The mean returns of `random` and of `expert` in one seat, with `greedy` in all the others.

    They are measured on fixed decks, so all data sets of one environment have the same two.
    """
    decks, greedy = Decks(rules, 0, episode == "match"), load("greedy", rules)
    samples = range(REFERENCE_EPISODES // rules.seats)

    def mean_return(name: str) -> float:
        player = load(name, rules)
        sides = [player] if rules.seats == 2 else [Pair(player, greedy), Pair(greedy, player)]
        played = [
            play_duplicate(decks, samples, side.choose_batch, greedy.choose_batch) for side in sides
        ]
        margins = leads(np.concatenate(played))
        return float((np.sign(margins) if reward == "win" else margins).mean())

    return mean_return("random"), mean_return("expert")
