"""Pictures of the cards and of the table."""

from scopa_env.pictures.gif import save_gif
from scopa_env.pictures.svg import card_svg

__all__ = ["card_svg", "save_gif"]
