"""A pygame window that shows frames at a steady pace."""

import os
import time
import warnings
from types import ModuleType
from typing import Any

from PIL import Image

from scopa_env.errors import InputError

_POLL_SECONDS = 0.02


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
    """It opens with the first frame. pygame has one window, which all of these share."""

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
