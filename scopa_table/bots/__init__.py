"""The computer's players and its advice."""

from typing import TYPE_CHECKING

from scopa_env.internal import old_names

if not TYPE_CHECKING:
    __getattr__ = old_names(__name__)
