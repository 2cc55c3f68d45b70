import torch

from scopa_env import CARD_FACTS, CONTEXT, HISTORY, MOVE_FEATURES, OBSERVATION


class Bilinear(torch.nn.Module):
    def __init__(self, size=8):
        super().__init__()
        self.summary_size = size
        self.context = torch.nn.Linear(CONTEXT.size, size)
        self.move = torch.nn.Linear(MOVE_FEATURES.size, size)

    def forward(self, context, features, owner):
        summary = self.context(context).tanh()
        return (self.move(features) * summary[owner]).sum(1), summary


class OnCards(torch.nn.Module):
    """It reads none of the hand-made features."""

    inputs = ("cards", "history", "observation", "move_card", "move_taken", "owner")
    summary_size = 8

    def __init__(self):
        super().__init__()
        self.card = torch.nn.Linear(CARD_FACTS.size, 8)
        self.play = torch.nn.Linear(HISTORY.size, 8)
        self.seen = torch.nn.Linear(OBSERVATION.size, 8)

    def forward(self, cards, history, observation, move_card, move_taken, owner):
        tokens = self.card(cards).tanh()
        summary = tokens.mean(1) + self.play(history).mean(1) + self.seen(observation)
        moves = tokens[owner, move_card] + (tokens[owner] * move_taken[:, :, None]).sum(1)
        return (moves * summary[owner]).sum(1), summary


class Peeking(Bilinear):
    inputs = ("context", "hidden", "owner")
