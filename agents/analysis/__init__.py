"""Advice, reviews and data sets."""
