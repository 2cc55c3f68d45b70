"""Progress bars that leave the caller's process as it was."""

from threading import RLock
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

_Base = tqdm
if TYPE_CHECKING:
    _Base = tqdm[Any]  # type: ignore[misc]


class ProgressBar(_Base):
    """tqdm's own lock comes from `multiprocessing`, and making it fixes the start method."""


ProgressBar.set_lock(RLock())
