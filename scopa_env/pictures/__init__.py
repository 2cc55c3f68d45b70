"""Pictures of the cards and of the table."""

from scopa_env.pictures.gif import save_gif
from scopa_env.pictures.renderer import Renderer as Renderer
from scopa_env.pictures.svg import card_svg
from scopa_env.pictures.window import FPS as FPS

__all__ = ["card_svg", "save_gif"]
