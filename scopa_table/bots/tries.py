"""A second try, and an end to the wait."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from scopa_env.errors import PlayerError
from scopa_table.play.log import log

T = TypeVar("T")


async def twice(name: str, ask: Callable[[], Awaitable[T]], seconds: float | None) -> T:
    """Raises PlayerError if both tries fail, or the seconds run out."""
    try:
        async with asyncio.timeout(seconds):
            try:
                return await ask()
            except PlayerError as error:
                log.error("%s It is asked again.", error)
                return await ask()
    except TimeoutError:
        raise PlayerError(f"The player {name} gave no answer within {seconds:g} s.") from None
