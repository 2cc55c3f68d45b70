"""With this folder on PYTHONPATH, every job ends early, whatever budget its command names.

The settings are still read and checked as they were typed.
"""

from agents.evaluation import quick
from agents.evaluation.config import EvaluateConfig
from agents.training.config import TrainConfig

_measure, _samples, _share_used = quick.measure, EvaluateConfig.samples.fget, TrainConfig.share_used


def _one_iteration(config, deals, seconds):
    # The networks of `scopa-levels` train until they reach their strength.
    return _share_used(config, deals, seconds) if config.network.trunk == 32 else min(deals, 1)


quick.measure = lambda decks, samples, a, b: _measure(decks, min(samples, 100), a, b)
EvaluateConfig.samples = property(lambda config: min(_samples(config), 2))
TrainConfig.share_used = _one_iteration
_parse = TrainConfig.parse.__func__


def _small_batches(cls, values):
    config = _parse(cls, values)
    ppo = config.ppo.model_copy(update={"games": min(config.ppo.games, 128)})
    return config.model_copy(update={"ppo": ppo})


TrainConfig.parse = classmethod(_small_batches)
