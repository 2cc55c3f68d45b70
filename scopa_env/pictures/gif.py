"""A record as an animated GIF."""

import os
from collections.abc import Iterator
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from scopa_env.errors import InputError
from scopa_env.files import creating
from scopa_env.game.records import Record
from scopa_env.pictures.frame import SIZE, Scene, draw_frame

# Browsers slow down any frame that is shorter.
_MIN_SECONDS = 0.02
_MAX_SECONDS = 60
# The points of a deal stay for as long as this many plays.
_PAUSE = 4
# Each frame has a palette of its own: blended colours, then exact ones, then a transparent one.
_BLENDED, _EXACT = 87, 16
_TRANSPARENT = _BLENDED + _EXACT
_KEEP_FRAME = 1
_TRAILER = b";"


def _packed(frame: Image.Image) -> NDArray[np.uint32]:
    """One number for each pixel."""
    return np.asarray(frame.convert("RGBA")).view(np.uint32)[..., 0]


def _changes(frame: Image.Image, before: Image.Image | None) -> Image.Image:
    """A frame in few colours, transparent wherever it is the same as the one before."""
    pixels = _packed(frame)
    changed = np.ones(pixels.shape, bool) if before is None else pixels != _packed(before)
    places = np.full(pixels.shape, _TRANSPARENT, np.uint8)
    palette = np.zeros((_TRANSPARENT + 1, 3), np.uint8)
    # Flat areas keep their exact colours, or every card would leave a patch on the felt.
    colours, counts = np.unique(pixels[::3, ::3], return_counts=True)
    for place, colour in enumerate(colours[np.argsort(-counts, kind="stable")[:_EXACT]], _BLENDED):
        places[changed & (pixels == colour)] = place
        palette[place] = list(colour.tobytes()[:3])
    rest = changed & (places == _TRANSPARENT)
    if rest.any():
        blends = Image.fromarray(np.asarray(frame)[rest][None])
        few = blends.quantize(_BLENDED, Image.Quantize.FASTOCTREE)
        places[rest] = np.asarray(few)[0]
        palette[places[rest]] = np.asarray(few.convert("RGB"))[0]
    image = Image.fromarray(places)
    image.putpalette(palette.tobytes())
    return image


def _encode(record: Record, seat: int | None, seconds: float) -> Iterator[bytes]:
    """Frame by frame, because `Image.save` would hold all of a match in memory."""
    yield from GifImagePlugin.getheader(Image.new("P", SIZE), info={"loop": 0})[0]
    before = None
    for position in record.positions():
        frame = draw_frame(Scene.of(position, seat))
        yield b"".join(
            GifImagePlugin.getdata(
                _changes(frame, before),
                duration=round(seconds * 100) * 10 * (_PAUSE if position.to_move is None else 1),
                transparency=_TRANSPARENT,
                disposal=_KEEP_FRAME,
                include_color_table=True,
            )
        )
        before = frame
    yield _TRAILER


def save_gif(
    record: Record, path: str | os.PathLike[str], *, seat: int | None = None, seconds: float = 1.0
) -> None:
    """Write a record as an animated GIF of 960 x 640 pixels.

    Args:
        record: The game.
        path: The file to write.
        seat: Show only what this seat knows. None shows every hand.
        seconds: The time for each play, from 0.02 to 60.

    Raises:
        InputError: If an argument is wrong, or the file exists or cannot be written.
    """
    if not isinstance(record, Record):
        raise InputError(
            f"save_gif needs one Record, not a {type(record).__name__}. "
            "Take one from scopa_env.read_records."
        )
    if not isinstance(seconds, Real) or not _MIN_SECONDS <= float(seconds) <= _MAX_SECONDS:
        raise InputError(
            f"seconds must be a number from {_MIN_SECONDS} to {_MAX_SECONDS}, not {seconds!r}."
        )
    if not os.fspath(path):
        raise InputError("The GIF's path is empty. Give one such as deal.gif.")
    with creating(Path(path)) as file:
        file.writelines(_encode(record, seat, float(seconds)))
