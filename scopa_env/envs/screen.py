"""What an environment's `render` does in each mode."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from gymnasium import logger

from scopa_env.errors import InputError, one_of, whole_number
from scopa_env.game.position import Position
from scopa_env.game.rules import Rules

FPS = 2
ALL_SEATS, OWN_SEAT = "all", "own"
_MODES = ("ansi", "human", "rgb_array")


def render_metadata() -> dict[str, Any]:
    return {"render_modes": list(_MODES), "render_fps": FPS}


def check_mode(mode: Any) -> str | None:
    return None if mode is None else one_of("render_mode", mode, _MODES)


def _frame_seconds(metadata: Mapping[str, Any]) -> float:
    fps = metadata.get("render_fps", FPS)
    if not isinstance(fps, Real) or not float(fps) > 0:
        raise InputError(f"metadata['render_fps'] must be a number above 0, not {fps!r}.")
    return 1 / float(fps)


class Screen:
    """Shows a seat, all hands, or the "own" seat: the learner's, or else the one to move."""

    def __init__(self, mode: str | None, seat: int | str, rules: Rules) -> None:
        self.mode = check_mode(mode)
        self.seat: int | str
        if isinstance(seat, str):
            self.seat = one_of("render_seat", seat, (ALL_SEATS, OWN_SEAT))
        else:
            self.seat = whole_number("render_seat", seat, 0, rules.seats - 1)
        self._renderer: Any = None

    def show(
        self, position: Position, own: int, mode: str | None, metadata: Mapping[str, Any]
    ) -> Any:
        """The mode and the metadata are the environment's, where users may change them."""
        if mode != self.mode:
            self.close()
            self.mode, self._renderer = check_mode(mode), None
        if self.mode is None:
            logger.warn("Nothing is rendered without a render_mode. Pass render_mode='ansi'.")
            return None
        seat = self.seat if isinstance(self.seat, int) else {OWN_SEAT: own}.get(self.seat)
        if self.mode == "ansi":
            return position.render(seat)
        if self._renderer is None:
            # Most runs draw nothing, and need not wait for Pillow.
            from scopa_env.pictures.renderer import Renderer

            self._renderer = Renderer(self.mode, seat)
        self._renderer.seat = seat
        return self._renderer.render(
            position, _frame_seconds(metadata) if self.mode == "human" else 0
        )

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
