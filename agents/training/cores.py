"""How a run spends the cores that `threads` allows it."""

import torch

from agents.jobs.local import LocalGroup
from agents.jobs.processes import current_group
from agents.jobs.resuming import runs_code
from agents.training.config import OPTIONS, TrainConfig

# A process needs so much of an iteration, of a step and of the budget to be worth its start.
_LEAST_GAMES, _LEAST_ROWS = 32, 256
_LEAST_DEALS, _LEAST_MINUTES = 5000, 0.05
_MOST_PROCESSES = 8


def processes_and_threads(config: TrainConfig, device: torch.device) -> tuple[int, int]:
    """The processes to share the work among, and the threads of each.

    A process for each core is by far the fastest. But a GPU has no use for it, torchrun has started
    the processes already, and a user's own code may expect to run once.
    """
    group = current_group()
    cores = config.threads or group.cores()
    players = [name for names in config.named_players().values() for name in names]
    own_code = config.section == OPTIONS or config.network.custom or any(map(runs_code, players))
    if config.network.sparse or isinstance(group, LocalGroup):
        return 1, 1
    if device.type != "cpu" or group.size > 1 or own_code:
        return 1, cores
    if (config.deals or _LEAST_DEALS) < _LEAST_DEALS or (config.minutes or 1) < _LEAST_MINUTES:
        return 1, 1
    settings = getattr(config, config.section)
    useful = min(settings.games // _LEAST_GAMES, settings.minibatch // _LEAST_ROWS)
    return max(min(cores, useful, _MOST_PROCESSES), 1), 1
