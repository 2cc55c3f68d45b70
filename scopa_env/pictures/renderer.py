"""The `rgb_array` and `human` render modes."""

import numpy as np
from numpy.typing import NDArray

from scopa_env.engine.rules.record import MAX_SEATS
from scopa_env.errors import one_of, whole_number
from scopa_env.game.position import Position
from scopa_env.pictures.frame import draw_frame
from scopa_env.pictures.scene import Scene
from scopa_env.pictures.window import Window


class Renderer:
    """Draws positions as one seat knows them, or with None, with every hand shown."""

    def __init__(self, mode: str, seat: int | None) -> None:
        self.mode = one_of("render_mode", mode, ("rgb_array", "human"))
        self.seat = None if seat is None else whole_number("seat", seat, 0, MAX_SEATS - 1)
        self._window = Window() if self.mode == "human" else None

    def render(self, position: Position, seconds: float = 0) -> NDArray[np.uint8] | None:
        """A new array of height x width x 3, or None if the frame went to the window.

        There it stays for at least `seconds`.
        """
        frame = draw_frame(Scene.of(position, self.seat))
        if self._window is None:
            return np.array(frame)
        self._window.show(frame, seconds)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
