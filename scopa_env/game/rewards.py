"""What an episode pays: its points, its result, or its points with a weight for each category.

The engine pays the first two. Weighted points are worked out from its score by category.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scopa_env.arrays import Doubles
from scopa_env.engine.rules.bits import COINS, RE_BELLO, SETTEBELLO, SUITS
from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.errors import InputError, one_of, unknown
from scopa_env.game.cards import card_set
from scopa_env.game.rules import Rules

RewardLike = str | Mapping[str, float]
"""A reward: "points", "win", or weights for some of `CATEGORIES`, such as `{"scope": 2}`.

A category that is left out keeps its true weight of 1.
"""
Weights = dict[str, float]
# Rewards have 32 bits, in which a point of weight 1 must still count beside the others.
MOST_WEIGHT = 10_000
_NAMED = ("points", "win")
_NAPOLA = card_set((0, 1, 2))


def resolve_reward(reward: RewardLike, rules: Rules | None = None) -> str | Weights:
    """Check a reward, and give it in one spelling.

    Args:
        reward: "points", "win", or weights by category.
        rules: If given, a weight for a category that cannot score under them is refused. Weights of
            0 and 1 pass, so that `dict.fromkeys(CATEGORIES, 0)` can be built on.

    Returns:
        "points", "win", or a new dict of the weights that change something.

    Raises:
        InputError: If a name is unknown, or a weight is no number from -10,000 to 10,000.
    """
    if not isinstance(reward, Mapping):
        if not isinstance(reward, str) or reward.strip().lower() not in _NAMED:
            raise InputError(
                f"{unknown('reward', reward, _NAMED)} Or weight the categories, as in {{scope: 2}}."
            )
        return reward.strip().lower()
    given: Weights = {}
    for name, weight in reward.items():
        category = one_of("reward category", name, CATEGORIES)
        if category in given:
            raise InputError(f"The reward weights {category} twice. Drop one.")
        if isinstance(weight, bool) or not (
            isinstance(weight, Real) and -MOST_WEIGHT <= weight <= MOST_WEIGHT
        ):
            raise InputError(
                f"The reward's weight of {category} must be a number from {-MOST_WEIGHT:,} to "
                f"{MOST_WEIGHT:,}, not {weight!r}."
            )
        given[category] = float(weight)
    for category, way_out in ({} if rules is None else _never_scored(rules)).items():
        if (weight := given.pop(category, 1)) not in (0, 1):
            raise InputError(
                f"The reward weights {category} by {weight:g}, but nobody scores that in {rules}. "
                f"Drop that weight, or {way_out}."
            )
    return {name: given[name] for name in CATEGORIES if given.get(name, 1) != 1} or "points"


def _never_scored(rules: Rules) -> dict[str, str]:
    """The categories that these rules lack, each with how to get it."""
    pack, suits = card_set(rules.pack), {card.suit for card in rules.pack}
    in_pack = {
        "coins": pack & COINS,
        "settebello": pack & SETTEBELLO,
        "primiera": len(suits) == SUITS or rules.partial_primiera,
        "napola": pack & _NAPOLA == _NAPOLA,
        "re_bello": pack & RE_BELLO,
    }
    off = [rule for rule in ("napola", "re_bello") if not getattr(rules, rule)]
    return {rule: f"turn on the house rule {rule}" for rule in off} | {
        name: "play with a pack that has its cards" for name, has in in_pack.items() if not has
    }


def weights_of(reward: str | Weights) -> Weights | None:
    """The weights of a checked reward, or None for one that the engine pays."""
    return None if isinstance(reward, str) else reward


def weighted_lead(points: NDArray[Any], weights: Mapping[str, float]) -> Doubles:
    """Side 0's points less side 1's, with each category weighted.

    Args:
        points: `[..., 2, len(CATEGORIES)]`, such as `Positions.points` or a difference of two.
        weights: By category. One that is left out weighs 1.

    Returns:
        `[...]`.
    """
    each = np.array([weights.get(name, 1) for name in CATEGORIES], np.float64)
    return np.asarray(((points[..., 0, :] - points[..., 1, :]) * each).sum(axis=-1))
