"""Every game as an OpenSpiel game, and players both ways. Importing this registers the games."""

from scopa_env.errors import needs

with needs("openspiel"):
    from scopa_env.adapters.openspiel.from_openspiel import from_bots, from_policy
    from scopa_env.adapters.openspiel.game import load_game
    from scopa_env.adapters.openspiel.to_openspiel import to_bot, to_policy

__all__ = ["from_bots", "from_policy", "load_game", "to_bot", "to_policy"]
