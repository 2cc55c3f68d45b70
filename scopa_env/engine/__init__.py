"""The compiled game. Everything that plays, observes or searches calls these functions.

Outside `scopa_env`, only files of compiled kernels import this package. Its names may change
between releases.
"""
