"""Estimates from played games: intervals, rankings, habits of play and the luck correction."""
