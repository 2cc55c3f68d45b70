"""Measuring players: duplicate deals, statistics and reports."""
