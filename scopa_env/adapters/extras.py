"""The message for an RL library that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from scopa_env.errors import InputError


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Goes around the imports of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error}. Run pip install '.[{extra}]' in the checkout of scopa-env."
        ) from None
