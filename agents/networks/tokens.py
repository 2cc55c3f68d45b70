"""`network=tokens`: a small transformer over the cards, which reads no hand-made feature.

Each card in the hand or on the table is a token: an embedding of its rank, its suit and itself,
plus its facts. One more token sums up the facts of all 40 cards, so the captured and the unseen
cards count without costing a token each. A move is scored from the token of the card that it
plays, the sum of those that it takes, and the sum of those that it leaves on the table.
"""

import torch
from torch import Tensor, nn

from scopa_env import CARD_FACTS, CARDS

_SUITS, _RANKS = 4, 10
# Two columns of a card's facts.
_HAND, _TABLE = CARD_FACTS["place"].start, CARD_FACTS["place"].start + 1


class Block(nn.Module):
    """A pre-norm transformer layer with one head, which needs no output projection.

    For a dozen tokens on a CPU, these products are several times quicker than PyTorch's attention.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """`tokens` is `[decisions, n, width]`. `mask`, `[decisions, n, 1]`, is -1e9 at padding."""
        normed, scale = self.norm(tokens), tokens.shape[2] ** -0.5
        logits = torch.baddbmm(mask, self.key(normed), self.query(normed).mT, alpha=scale)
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
        self.summary_size, hidden = 2 * width, 3 * width
        self.rank = nn.Parameter(0.3 * torch.randn(_RANKS, width))
        self.suit = nn.Parameter(0.3 * torch.randn(_SUITS, 1, width))
        self.card = nn.Parameter(0.05 * torch.randn(_SUITS, _RANKS, width))
        self.facts = nn.Linear(CARD_FACTS.size, width)
        self.pack = nn.Linear(CARDS * CARD_FACTS.size, self.summary_size)
        self.pack_to_token = nn.Linear(self.summary_size, width)
        self.token_to_summary = nn.Linear(width, self.summary_size)
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.move = nn.Linear(3 * width, hidden)
        self.situation = nn.Linear(self.summary_size, hidden)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden, hidden // 2), nn.ReLU(), nn.Linear(hidden // 2, 1)
        )

    def forward(
        self, cards: Tensor, move_card: Tensor, move_taken: Tensor, owner: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each move's logit, and each decision's summary."""
        # Keep the cards in play, padded to the most that a decision has. A graph keeps all.
        in_play = cards[:, :, _HAND] + cards[:, :, _TABLE]
        most = CARDS if torch.compiler.is_compiling() else int(in_play.sum(1).max())
        present, ids = in_play.topk(most, 1)
        facts = cards.gather(1, ids[:, :, None].expand(-1, -1, CARD_FACTS.size))
        embeddings = (self.rank + self.suit + self.card).flatten(0, 1)
        tokens = nn.functional.embedding(ids, embeddings) + self.facts(facts)

        pack = self.pack(cards.flatten(1)).relu()
        tokens = torch.cat([self.pack_to_token(pack)[:, None], tokens], 1)
        mask = nn.functional.pad((present - 1) * 1e9, (1, 0))[:, :, None]
        for block in self.blocks:
            tokens = block(tokens, mask)
        summary = pack + self.token_to_summary(tokens[:, 0])

        # For each move, [moves, n]: 1 at the tokens that it plays, takes and leaves on the table.
        played = (ids[owner] == move_card[:, None]).float()
        taken = move_taken.gather(1, ids[owner])
        left = facts[:, :, _TABLE][owner] - taken + played * (1 - taken.amax(1, keepdim=True))
        weights = nn.functional.pad(torch.stack([played, taken, left], 1), (1, 0))
        moves = self.move((weights @ tokens.index_select(0, owner)).flatten(1))
        return self.score(moves + self.situation(summary).index_select(0, owner))[:, 0], summary
