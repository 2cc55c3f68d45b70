"""Seeds as users give them, and the engine keys made from them."""

import secrets
from typing import Any

from scopa_env.engine.rules.randomness import derive
from scopa_env.errors import whole_number

MAX_SEED = 2**64 - 1


def check_seed(seed: Any) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def to_key(seed: Any) -> int:
    """A seed as the engine's signed integer. None draws one from the operating system."""
    if (number := check_seed(seed)) is None:
        number = secrets.randbits(64)
    return number - 2**64 if number >= 2**63 else number


def sub_seed(seed: int, *numbers: int) -> int:
    """An unrelated seed for each different list of numbers."""
    key = to_key(seed)
    for number in numbers:
        key = derive(key, to_key(number))
    return key & MAX_SEED
