"""Every game as an OpenSpiel game, and players both ways. Importing this registers the games."""

from scopa_env.errors import needs

with needs("openspiel"):
    from scopa_env.adapters.openspiel.game import load_game
    from scopa_env.adapters.openspiel.ours import to_bot, to_policy
    from scopa_env.adapters.openspiel.theirs import from_bots, from_policy

__all__ = ["from_bots", "from_policy", "load_game", "to_bot", "to_policy"]
