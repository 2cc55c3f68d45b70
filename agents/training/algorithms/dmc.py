"""Deep Monte Carlo (Zha et al., 2021, "DouZero: Mastering DouDizhu with Self-Play Deep
Reinforcement Learning").

A move's score is its value Q. Play is epsilon-greedy, and every decision's Q is regressed once on
the reward that followed, without discount, bootstrapping or replay. Unlike DouZero, the seats
share one network, and the optimiser is the trainer's own.
"""

from torch import Tensor

from agents.training.experience import Decisions
from agents.training.interface import Algorithm, Iteration, Setup


class DMC(Algorithm):
    """`algorithm=dmc`: deep Monte Carlo. A subclass takes its settings too.

    Attributes:
        settings: The settings under `dmc.`.
        optimizer: Trains the policy network, whose scores are the Q-values.
    """

    _settings_key = "dmc"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.settings = setup.config.dmc
        self.games = self.settings.games
        self.optimizer = setup.optimizer(self.model.policy, self.settings)

    def act(self, batch: Decisions) -> dict[str, Tensor]:
        """Choose the moves epsilon-greedily."""
        greedy = batch.best(self.model.scores(batch))
        return {"choice": batch.explore(greedy, self.settings.epsilon)}

    def loss(self, batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
        """The squared error of the chosen moves' values, and the same to log."""
        error = (batch.chosen(self.model.scores(batch)) - batch["outcome"]).square().mean()
        return error, {"loss/q": error}

    def learn(self, iteration: Iteration) -> dict[str, float]:
        lr = self.settings.lr * (1 - iteration.share_used)
        minibatches = iteration.minibatches(iteration.play(self.act), self.settings.minibatch)
        return self.optimizer.descend(self.loss, minibatches, lr, train_mode=True) | {
            "schedule/lr": lr
        }
