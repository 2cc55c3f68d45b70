"""Neural fictitious self-play (Heinrich and Silver, 2016, "Deep Reinforcement Learning from
Self-Play in Imperfect-Information Games").

There are two networks. A Q-network learns a best response by Q-learning, from a circular memory of
all transitions and with a target network. The average policy learns to imitate all past best
responses, from a reservoir of their moves. For each episode, a seat plays the epsilon-greedy best
response with probability `anticipation`, and else the average, which is what nears an equilibrium
and is exported. Unlike in the paper, the seats share the networks and the memories, which are
sampled after a batch of episodes.
"""

import copy

import numpy as np
import torch
from torch import Tensor

from agents.networks.actor_critic import log_softmax
from agents.runtime.formats import Tensors
from agents.training.algorithms.memory import Memory
from agents.training.experience import Decisions, Experience
from agents.training.interface import Algorithm, Iteration, Setup

MAX_SEATS = 4


def transitions(data: Experience) -> Experience:
    """Each seat's decisions one after another, with the reward up to that seat's next one."""
    trajectory = data["episode"] * MAX_SEATS + data["seat"]
    order = np.argsort(trajectory, kind="stable")
    data, trajectory = data.take(order), trajectory[order]
    data["goes_on"] = np.append(trajectory[1:] == trajectory[:-1], False).astype(float)
    data["reward"] = data["outcome"] - data["goes_on"] * np.roll(data["outcome"], -1)
    return data


class NFSP(Algorithm):
    """`algorithm=nfsp`: neural fictitious self-play. A subclass takes its settings too.

    Attributes:
        settings: The settings under `nfsp.`.
        optimizer: Trains the model, which is the average policy.
        q: The Q-network of the best response.
        target: An earlier copy of it.
        q_optimizer: Trains the Q-network.
        replay: The latest transitions.
        reservoir: A uniform sample of all the best response's moves.
    """

    _settings_key = "nfsp"
    mixed = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.settings = nfsp = setup.config.nfsp
        self.games, self.iterations = nfsp.games, 0
        self.q = setup.network()
        self.target = copy.deepcopy(self.q)
        self.optimizer = setup.optimizer(self.model.policy, nfsp)
        self.q_optimizer = setup.optimizer(self.q.policy, nfsp)
        self.replay = Memory(setup.config, nfsp.replay, ("reward", "goes_on"))
        self.reservoir = Memory(setup.config, nfsp.reservoir, reservoir=True)

    def q_loss(self, batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
        """The squared error against the column `target`, and the same to log."""
        error = (batch.chosen(self.q.scores(batch)) - batch["target"]).square().mean()
        return error, {"loss/q": error}

    def average_loss(self, batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
        """The cross-entropy of the best response's moves, and the same to log."""
        cross_entropy = -batch.chosen(log_softmax(self.model.scores(batch))).mean()
        return cross_entropy, {"loss/average": cross_entropy}

    def learn(self, iteration: Iteration) -> dict[str, float]:
        nfsp, generator = self.settings, iteration.generator
        left = 1 - iteration.share_used
        lr, epsilon = nfsp.lr * left, nfsp.epsilon * left
        responding = generator.random((iteration.episodes, MAX_SEATS)) < nfsp.anticipation

        def act(batch: Decisions) -> dict[str, Tensor]:
            responds = torch.from_numpy(responding).to(batch["seat"].device)
            response = batch.explore(batch.best(self.q.scores(batch)), epsilon)
            average = batch.sample(log_softmax(self.model.scores(batch)))
            return {"choice": response.where(responds[batch["episode"], batch["seat"]], average)}

        data = iteration.play(act)
        responses = data.take(np.flatnonzero(responding[data["episode"], data["seat"]]))
        self.replay.add(transitions(data))
        self.reservoir.add(responses)

        rows = self.replay.draw(nfsp.replays * len(data), generator)
        sample = self.replay.take(rows)
        following = self.replay.take(rows + (sample["goes_on"] > 0))
        ahead = iteration.infer(lambda batch: self.target.scores(batch).amax(1), following)
        sample["target"] = sample["reward"] + sample["goes_on"] * ahead
        metrics = self.q_optimizer.descend(
            self.q_loss, iteration.minibatches(sample, nfsp.minibatch), lr, train_mode=True
        )
        self.iterations += 1
        if self.iterations % nfsp.target_every == 0:
            self.target.load_state_dict(self.q.state_dict())

        sample = self.reservoir.take(self.reservoir.draw(nfsp.replays * len(data), generator))
        metrics |= self.optimizer.descend(
            self.average_loss, iteration.minibatches(sample, nfsp.minibatch), lr, train_mode=True
        )
        return metrics | {"schedule/lr": lr, "schedule/epsilon": epsilon}

    def start_from(self, weights: Tensors) -> None:
        for network in (self.model, self.q, self.target):
            network.start_from(weights)
