"""A network of your own: a GRU reads the deal's plays, beside the places of the cards.

python train.py network.custom=examples.recurrent.Recurrent network.options.size=32 minutes=5
"""

import torch
from torch import Tensor, nn

from scopa_env import CARD_FACTS, CARDS, HISTORY


class Recurrent(nn.Module):
    inputs = ("history", "cards", "move_card", "move_taken", "owner")  # forward's arguments

    def __init__(self, size: int = 32) -> None:
        super().__init__()
        self.summary_size = 2 * size
        self.gru = nn.GRU(HISTORY.size, size, batch_first=True)
        self.trunk = nn.Linear(size + CARDS * CARD_FACTS.size, 2 * size)
        self.played = nn.Embedding(CARDS, 2 * size)
        self.taken = nn.Linear(CARDS, 2 * size)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(2 * size, size), nn.ReLU(), nn.Linear(size, 1)
        )

    def forward(
        self, history: Tensor, cards: Tensor, move_card: Tensor, move_taken: Tensor, owner: Tensor
    ) -> tuple[Tensor, Tensor]:
        # The history has a row for each play, oldest first, and then rows of zeros.
        states, _ = self.gru(history)  # [decisions, 40, size]
        made = history.amax(2, keepdim=True).sign()  # [decisions, 40, 1]: 1 at each play so far
        is_last = made - nn.functional.pad(made[:, 1:], (0, 0, 0, 1))
        memory = (states * is_last).sum(1)  # zeros before the first play

        summary = self.trunk(torch.cat([memory, cards.flatten(1)], 1)).relu()
        moves = 0.1 * self.played(move_card) + self.taken(move_taken)  # [moves, 2 * size]
        return self.score(moves + summary[owner])[:, 0], summary
