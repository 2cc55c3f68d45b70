"""What a player is, the built-in ones, and players by name."""

from typing import TYPE_CHECKING

from scopa_env._moved import old_names

if not TYPE_CHECKING:
    __getattr__ = old_names(__name__)
