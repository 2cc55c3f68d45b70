"""Moved to `reports.tables`."""

from agents.evaluation.reports.tables import columns, plus_minus, shares, unmixed

__all__ = ["columns", "plus_minus", "shares", "unmixed"]
