"""Sparse networks: so quick that a search can ask them thousands of times for one move."""
