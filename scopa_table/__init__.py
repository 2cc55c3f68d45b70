"""The browser table. Its public surface is the command scopa-table."""

from typing import TYPE_CHECKING

from scopa_env.internal import old_names

if not TYPE_CHECKING:
    __getattr__ = old_names(__name__)
