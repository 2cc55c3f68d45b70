"""What the helper processes of a test do."""

import numpy as np

from agents.runtime.processes import current_group
from scopa_env import InputError


def averaged():
    group, means = current_group(), []
    for turn in range(3):
        numbers = np.full(600_000, group.index + turn, np.float32)
        group.average([numbers])
        assert np.ptp(numbers) == 0
        means.append(round(float(numbers[-1]), 5))
    return means


def average_then_fail():
    averaged()
    raise InputError(f"Helper {current_group().index} gives up.")
