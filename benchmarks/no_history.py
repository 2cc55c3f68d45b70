"""What a network loses if every position is given by its cards, without the history.

python -m benchmarks.no_history
"""

import tempfile
from pathlib import Path

import agents
from agents.evaluation.reports.tables import plus_minus
from scopa_env import GAMES, Move, Player, View, Views
from scopa_env.arrays import Ints

DECKS = 2000


class Forgetful(Player):
    def __init__(self, player: Player) -> None:
        self.player = player

    def choose(self, view: View) -> Move:
        return view.legal_moves[int(self.choose_batch(Views.of([view]))[0])]

    def choose_batch(self, views: Views) -> Ints:
        bare = (
            View.from_cards(
                view.rules,
                view.hand,
                view.table,
                view.piles,
                scope=view.scope,
                last_taker=view.last_taker,
                leader=view.leader,
            )
            for view in views
        )
        return self.player.choose_batch(Views.of(bare))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for game in GAMES:
            players: list[Player | str] = [Forgetful(agents.load("hard_net", game)), "hard_net"]
            out = Path(folder, game)
            results = agents.evaluate(players, game=game, deals=DECKS, out=out, progress=False)
            print(f"{game:18}{plus_minus(results['pairings'][0])}", flush=True)


if __name__ == "__main__":
    main()
