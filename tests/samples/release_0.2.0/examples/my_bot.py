"""A bot as a Python class.

python evaluate.py 'players=[py:examples.my_bot.MyBot,greedy]'
"""

from scopa_env import Move, Player, View


class MyBot(Player):
    """Takes as many cards as it can."""

    def choose(self, view: View) -> Move:
        return max(view.legal_moves, key=lambda move: len(move.taken))
