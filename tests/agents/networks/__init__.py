import torch

from scopa_env import CONTEXT, MOVE_FEATURES


class Bilinear(torch.nn.Module):
    def __init__(self, size=8):
        super().__init__()
        self.summary_size = size
        self.context = torch.nn.Linear(CONTEXT.size, size)
        self.move = torch.nn.Linear(MOVE_FEATURES.size, size)

    def forward(self, context, features, owner):
        summary = self.context(context).tanh()
        return (self.move(features) * summary[owner]).sum(1), summary
