"""What Gymnasium's `set_wrapper_attr`, `set_attr`, `get_attr` and `call` reach in our games."""

import difflib
from typing import Any

from scopa_env.envs.seated import SETTABLE
from scopa_env.errors import InputError, unknown

# Keywords of the environments that cannot change afterwards.
_FIXED = (
    "game",
    "rules",
    "flat",
    "history",
    "episode",
    "reward",
    "illegal",
    "render_seat",
    "version",
    "num_envs",
    "autoreset_mode",
)


class NoSuchAttribute(InputError, AttributeError):
    """Libraries ask whether an attribute exists by catching AttributeError."""


def refuse_idle_attribute(name: str) -> None:
    """Refuse a name whose setting would look as if it changed the games, and would not."""
    if name in _FIXED:
        raise InputError(
            f"{name} is fixed when an environment is made. Make a new one; "
            f"only {', '.join(SETTABLE)} can be changed."
        )
    if name not in SETTABLE and difflib.get_close_matches(name.lower(), SETTABLE, cutoff=0.85):
        raise unknown("attribute", name, SETTABLE)


def of_next_episodes(role: str) -> property:
    """An environment's `opponent` or `partner`: as it was given, and for all its games."""

    def read(env: Any) -> Any:
        return env._seated.lineup.given(role, 0)

    def write(env: Any, pool: Any) -> None:
        size = len(env._seated.games)
        env._seated.want(role, range(size), [pool] * size)

    return property(read, write, doc=f"The {role}. A new one plays from the next episode on.")
