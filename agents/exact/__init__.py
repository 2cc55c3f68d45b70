"""Exact figures in games that are small enough to walk: best responses and equilibria."""
