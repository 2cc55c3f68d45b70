"""Progress bars that leave the caller's process as it was."""

from threading import RLock

from tqdm import tqdm


class ProgressBar(tqdm):  # type: ignore[type-arg]
    """tqdm's own lock comes from `multiprocessing`, and making it fixes the start method."""


ProgressBar.set_lock(RLock())
