"""The compiled game. Everything that plays, observes or searches calls these functions.

This package is internal: its names may change between releases.
"""
