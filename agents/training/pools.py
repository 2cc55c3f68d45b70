"""What `opponent=` and `partner=` hold: one name, or a list of names with weights."""

import math
import os
import re
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from agents.outside.python import name_of
from scopa_env import InputError

SELF, PAST = "self", "past"
ROLES = ("opponent", "partner")
MOST_MEMBERS = 256
_WEIGHTED = re.compile(
    r"\s*([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan))\s*\*(.*)", re.DOTALL | re.I
)


def weights_in(pool: str | list[str] | None) -> dict[str, float]:
    """Each member's weight. One that is listed twice counts twice."""
    if not isinstance(pool, list):
        return {SELF if pool is None else pool: 1.0}
    weights: dict[str, float] = {}
    for member in pool:
        found = _WEIGHTED.fullmatch(member)
        name = (found[2] if found else member).strip()
        name = name.lower() if name.lower() in (SELF, PAST) else name
        weight = float(found[1]) if found else 1.0
        if not 0 <= weight < math.inf:
            raise ValueError(f"the weight of {name} is {weight:g}. Give 0 or more, as in 2*{name}")
        weights[name] = weights.get(name, 0) + weight
    return weights


def players_in(pool: str | list[str] | None) -> list[str]:
    """The members that are loaded by their names."""
    return [name for name in weights_in(pool) if name not in (SELF, PAST)]


def _is_a_player(text: str) -> bool:
    return text.strip().lower() not in (SELF, PAST) and not _WEIGHTED.fullmatch(text)


def _normalised(pool: Any, info: ValidationInfo) -> Any:
    if pool is None:
        return None
    if isinstance(pool, Mapping):
        if not all(
            isinstance(weight, Real) and not isinstance(weight, bool) for weight in pool.values()
        ):
            raise ValueError("each name's weight should be a number")
        pool = [f"{weight:g}*{name}" for name, weight in pool.items()]
    members = pool if isinstance(pool, list | tuple) else [pool]
    if not all(isinstance(one, str | os.PathLike) and str(one).strip() for one in members):
        raise ValueError("should be a player's name, self, past, or a list of these")
    names = [name_of(member) for member in members]
    if members is not pool and _is_a_player(names[0]):
        return names[0]
    if len(names) > MOST_MEMBERS:
        raise InputError(f"{info.field_name} has over {MOST_MEMBERS} members. Name fewer.")
    if not 0 < sum(weights_in(names).values()) < math.inf:
        raise ValueError("there is nobody to draw. List a player with a weight above 0, or drop it")
    return None if [*weights_in(names)] == [SELF] else names


Pool = Annotated[str | list[str] | None, BeforeValidator(_normalised)]
