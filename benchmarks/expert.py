"""What each of the expert's rules is worth against greedy, on the same decks with it and without.

python -m benchmarks.expert
"""

import numpy as np

from agents.evaluation.duplicate import Decks, advantage, play_duplicate
from agents.evaluation.statistics.intervals import Numbers, ratio_interval
from agents.players.expert import WEIGHTS, Expert, Weights
from scopa_env import GAMES, Rules
from scopa_env.players import GreedyPlayer

DECKS = 30_000
RULES = {
    "reply": "weigh the next seat's reply",
    "passed_scopa": "a seat that passed up a scopa lacks that rank",
    "keep_sevens": "keep sevens in hand",
    "guard_sevens": "lay no seven",
    "keep_a_taker": "keep a card that takes from the table left",
    "spariglio": "the dealer's side keeps ranks paired, the leader's unpairs them",
    "longest_rank": "lay from your longest rank",
    "partners_rank": "return your partner's rank",
}


def margins(rules: Rules, weights: Weights) -> Numbers:
    players = Expert(weights).choose_batch, GreedyPlayer().choose_batch
    return advantage(play_duplicate(Decks(rules, 0), range(DECKS), *players), match=False)


def main() -> None:
    print("| rule | " + " | ".join(f"`{game}`" for game in GAMES) + " |\n|---|---|---|---|")
    whole = {rules: margins(rules, WEIGHTS[rules.seats]) for rules in map(Rules, GAMES)}
    for name, words in RULES.items():
        cells = []
        for rules, with_it in whole.items():
            weights = WEIGHTS[rules.seats]
            if getattr(weights, name):
                gains = with_it - margins(rules, weights._replace(**{name: 0.0}))
                gain, (_, high) = ratio_interval(gains, np.ones(DECKS))
                cells.append(f"{gain:+.3f} ±{high - gain:.3f}")
            else:
                cells.append("-")
        print(f"| {words} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
