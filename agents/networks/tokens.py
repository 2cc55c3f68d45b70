"""`network=tokens`: a small transformer over the cards, which reads no hand-made feature.

There are ten tokens, one for each rank. A token holds the facts of that rank's four cards side by
side, so the network tells the suits apart. With a token for each card, it would first have to
learn which cards are of one rank, and that takes many times the deals.

A move marks the card that it plays, those that it takes and those that then lie on the table. It
is scored from the tokens with these marks, and from the decision's summary.
"""

import torch
from torch import Tensor, nn

from scopa_env import CARD_FACTS, CARDS

_SUITS, _RANKS, _MARKS = 4, 10, 3
# A column of a card's facts.
_ON_TABLE = CARD_FACTS["place"].start + 1


class Block(nn.Module):
    """A pre-norm transformer layer with one head, which needs no output projection.

    For ten tokens on a CPU, these products are several times quicker than PyTorch's attention.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """`[decisions, 10, width]`, in and out."""
        normed = self.norm(tokens)
        logits = self.key(normed) @ self.query(normed).mT * tokens.shape[2] ** -0.5
        tokens = torch.baddbmm(tokens, logits.softmax(1).mT, self.value(normed))
        result: Tensor = tokens + self.mlp(tokens)
        return result


class CardTransformer(nn.Module):
    """The network of `network=tokens`.

    Args:
        width: The size of a token.
        layers: The number of transformer layers.
    """

    inputs = ("cards", "move_card", "move_taken", "owner")

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.summary_size = hidden = 5 * width
        self.rank = nn.Parameter(0.3 * torch.randn(_RANKS, width))
        self.facts = nn.Linear(_SUITS * CARD_FACTS.size, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(layers)))
        self.summary = nn.Linear(_RANKS * width, hidden)

        self.token = nn.Linear(width, width)
        self.token_marks = nn.Linear(_MARKS * _SUITS, width, bias=False)
        self.pooled = nn.Linear(width, hidden)
        self.marks = nn.Linear(_MARKS * CARDS, hidden)
        self.gate, self.situation = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden, hidden // 2), nn.ReLU(), nn.Linear(hidden // 2, 1)
        )

    def forward(
        self, cards: Tensor, move_card: Tensor, move_taken: Tensor, owner: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each move's logit, and each decision's summary."""
        by_rank = cards.unflatten(1, (_SUITS, _RANKS)).transpose(1, 2).flatten(2)
        tokens = self.blocks((self.facts(by_rank) + self.rank).relu())  # [decisions, 10, width]
        summary = self.summary(tokens.flatten(1)).relu()

        played = (move_card[:, None] == torch.arange(CARDS, device=cards.device)).float()
        laid = played * (1 - move_taken.amax(1, keepdim=True))
        on_table = cards[:, :, _ON_TABLE][owner] - move_taken + laid
        marks = torch.cat([played, move_taken, on_table], 1)  # [moves, 120]

        marks_by_rank = marks.unflatten(1, (_MARKS * _SUITS, _RANKS)).mT
        marked = self.token(tokens).index_select(0, owner) + self.token_marks(marks_by_rank)
        moves = self.pooled(marked.relu_().sum(1) / 2) + self.marks(marks)
        moves = moves * (1 + self.gate(summary)).index_select(0, owner)
        return self.score(moves + self.situation(summary).index_select(0, owner))[:, 0], summary
