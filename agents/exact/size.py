"""Moved to `tree`."""

from agents.exact.tree import Size

__all__ = ["Size"]
