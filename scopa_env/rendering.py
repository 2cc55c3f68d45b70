"""What an environment's `render` does in each mode."""

from typing import Any

from gymnasium import logger

from scopa_env import text
from scopa_env.errors import one_of, whole_number
from scopa_env.rules import Rules
from scopa_env.view import Position

FPS = 2
RENDER_METADATA: dict[str, Any] = {
    "render_modes": ["ansi", "human", "rgb_array"],
    "render_fps": FPS,
}
ALL_SEATS, OWN_SEAT = "all", "own"


class Screen:
    """Shows a seat, all hands, or the "own" seat: the learner's, or else the one to move."""

    def __init__(self, mode: str | None, seat: int | str, rules: Rules) -> None:
        modes = RENDER_METADATA["render_modes"]
        self.mode = None if mode is None else one_of("render_mode", mode, modes)
        self._seat: int | str
        if isinstance(seat, str):
            self._seat = one_of("render_seat", seat, (ALL_SEATS, OWN_SEAT))
        else:
            self._seat = whole_number("render_seat", seat, 0, rules.seats - 1)
        self._renderer: Any = None

    def show(self, position: Position, own: int) -> Any:
        if self.mode is None:
            logger.warn("Nothing is rendered without a render_mode. Pass render_mode='ansi'.")
            return None
        seat = self._seat if isinstance(self._seat, int) else {OWN_SEAT: own}.get(self._seat)
        if self.mode == "ansi":
            return text.render(position, seat)
        if self._renderer is None:
            # Most runs draw nothing, and need not wait for Pillow.
            from scopa_env.pictures.renderer import Renderer

            self._renderer = Renderer(self.mode, seat)
        self._renderer.seat = seat
        return self._renderer.render(position)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
