"""Moved to `duplicate`."""

from agents.evaluation.duplicate import advantage, leads

__all__ = ["advantage", "leads"]
