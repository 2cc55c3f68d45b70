"""Pictures of the cards and of the table."""

from scopa_env.pictures.cards import card_svg
from scopa_env.pictures.gif import save_gif

__all__ = ["card_svg", "save_gif"]
