"""The `rgb_array` and `human` render modes, and the pygame window of the second."""

import os
import time
import warnings
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scopa_env.engine.rules.record import MAX_SEATS
from scopa_env.errors import InputError, one_of, whole_number
from scopa_env.game.position import Position
from scopa_env.pictures.frame import Scene, draw_frame

_POLL_SECONDS = 0.02


class Renderer:
    """Draws positions as one seat knows them. With the seat None, it shows every hand."""

    def __init__(self, mode: str, seat: int | None) -> None:
        self.mode = one_of("render_mode", mode, ("rgb_array", "human"))
        self.seat = None if seat is None else whole_number("seat", seat, 0, MAX_SEATS - 1)
        self._window = Window() if self.mode == "human" else None

    def render(self, position: Position, seconds: float = 0) -> NDArray[np.uint8] | None:
        """A new `[height, width, 3]` array, or None if the window shows it for `seconds`."""
        frame = draw_frame(Scene.of(position, self.seat))
        if self._window is None:
            return np.array(frame)
        self._window.show(frame, seconds)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()


def _pygame() -> ModuleType:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # SDL would turn SIGTERM into a request to close the window, and the process would live on.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        import pygame
    except ImportError:
        raise InputError(
            "render_mode='human' needs pygame. Run pip install '.[render]' in the checkout, "
            "or use render_mode='rgb_array' or 'ansi'."
        ) from None
    return pygame


class Window:
    """Shows frames at a steady pace. It opens with the first. All share pygame's one window."""

    def __init__(self) -> None:
        _pygame()
        self._open = self._dismissed = False
        self._due = 0.0

    def __reduce__(self) -> tuple[type["Window"], tuple[()]]:
        """A copy starts closed."""
        return Window, ()

    def show(self, frame: Image.Image, seconds: float) -> None:
        """Wait until the last frame has had its time, and show this one for `seconds`."""
        if self._dismissed:
            return
        pygame = _pygame()
        try:
            screen = self._screen(frame.size)
        except pygame.error as error:
            self._dismiss()
            warnings.warn(
                f"No window can be opened ({error}), so nothing is shown. "
                "Use render_mode='rgb_array' or 'ansi' on this machine.",
                stacklevel=2,
            )
            return
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            if time.monotonic() >= self._due:
                screen.blit(pygame.image.frombytes(frame.tobytes(), frame.size, "RGB"), (0, 0))
                pygame.display.flip()
                self._due = time.monotonic() + seconds
                return
            time.sleep(min(_POLL_SECONDS, max(self._due - time.monotonic(), 0)))
        self._dismiss()

    def _screen(self, size: tuple[int, int]) -> Any:
        pygame = _pygame()
        self._open = True
        pygame.display.init()
        # Without a display SDL falls back on a driver that shows nothing.
        unseen = pygame.display.get_driver() in ("offscreen", "dummy")
        if unseen and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("there is no display")
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
            pygame.display.set_caption("scopa-env")
        return screen

    def _dismiss(self) -> None:
        """Show nothing more until `close`, so that play goes on at full speed."""
        self.close()
        self._dismissed = True

    def close(self) -> None:
        if self._open:
            _pygame().display.quit()
        self._open = self._dismissed = False
