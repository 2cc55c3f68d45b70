"""An algorithm of your own: REINFORCE (Williams, 1992), with a running mean as its baseline.

python train.py algorithm=examples.reinforce.Reinforce options.entropy=0.05 minutes=1

The run adds the budget, the seats, checkpoints, resuming, snapshots, logs and the export.
"""

from torch import Tensor

from agents import Algorithm, Decisions, Iteration, Setup


class Reinforce(Algorithm):
    games = 256  # deals in an iteration

    def __init__(self, setup: Setup, lr: float = 0.006, entropy: float = 0.05) -> None:
        super().__init__(setup)  # makes self.model, the network that is exported
        self.lr, self.entropy = lr, entropy
        # Networks, optimisers, arrays and numbers among the attributes go into the checkpoint.
        self.optimizer = setup.optimizer(self.model.policy)
        self.baseline = 0.0

    def act(self, batch: Decisions) -> dict[str, Tensor]:
        """Choose a move in each position. Whatever else is returned becomes a column too."""
        return {"choice": batch.sample(self.model.scores(batch))}

    def loss(self, batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
        """The mean to minimise, and the means to log."""
        log_policy = self.model.scores(batch).log_softmax(1)
        gain = (batch.chosen(log_policy) * batch["advantage"]).mean()
        entropy = -(log_policy.exp() * log_policy).sum(1).mean()
        return -gain - self.entropy * entropy, {"policy/entropy": entropy}

    def learn(self, iteration: Iteration) -> dict[str, float]:
        data = iteration.play(self.act)
        # The outcome of a decision is the reward that its side got from then on.
        data["advantage"] = data["outcome"] - self.baseline
        self.baseline += 0.1 * iteration.mean(data["advantage"].mean())
        lr = self.lr * (1 - iteration.share_used)
        metrics = self.optimizer.descend(self.loss, iteration.minibatches(data, 1024), lr)
        return metrics | {"baseline": self.baseline}
