"""Imitation by behavioural cloning (Pomerleau, 1989), of a teacher's moves or of records.

The policy maximises the likelihood of the moves that were made, as in policy distillation with
hard labels (Rusu et al., 2016). With a search as the teacher, this distils the search. Its moves
are dear, so they are kept in a memory and learned from several times. The heads learn each deal's
margin and the hidden cards, so that the agent can guide a search in its turn.
"""

from torch import Tensor

from agents.training.algorithms.memory import Memory, RecordedDeals
from agents.training.experience import Decisions, Experience
from agents.training.interface import Algorithm, Iteration, Setup


class Imitation(Algorithm):
    """`algorithm=imitation`: behavioural cloning. A subclass takes its settings too."""

    _settings_key = "imitation"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.settings = settings = setup.config.imitation
        self.games = settings.games
        self.untrained = settings.untrained_heads("imitation")
        self.optimizer = setup.optimizer(self.model, settings)
        self.mixed = bool(settings.mixed)
        if settings.records:
            self.records = RecordedDeals(setup.config, settings.records)
            setup.sources.append(self.records.digest)
        else:
            self.teacher = setup.player(settings.teacher or "expert")
            self.memory = Memory(setup.config, settings.memory, ("margin",))
            if settings.mixed is None:
                self.mixed = self.teacher.player.plays_mixed()

    def examples(self, iteration: Iteration) -> Experience:
        if self.settings.records:
            return self.records.draw(iteration.deals, iteration.generator)
        fresh = iteration.play(self.teacher)
        self.memory.add(fresh)
        rows = self.memory.draw(self.settings.replays * len(fresh), iteration.generator)
        return self.memory.take(rows)

    def loss(self, batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
        output = self.model(batch, self.settings.oracle)
        cross_entropy = -batch.chosen(output.log_policy).mean()
        agreement = (batch.best(output.log_policy) == batch["choice"]).float().mean()
        heads, logged = self.model.head_losses(output, batch, batch["margin"], self.settings)
        return cross_entropy + heads, logged | {
            "loss/policy": cross_entropy,
            "policy/agreement": agreement,
        }

    def learn(self, iteration: Iteration) -> dict[str, float]:
        lr = self.settings.lr * (1 - iteration.share_used)
        minibatches = iteration.minibatches(self.examples(iteration), self.settings.minibatch)
        return self.optimizer.descend(self.loss, minibatches, lr, train_mode=True) | {
            "schedule/lr": lr
        }
