"""Trained networks at play, in NumPy."""
