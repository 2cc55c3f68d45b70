"""Run a kernel over slices of a batch on several threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any


def cores() -> int:
    """The cores that this process may use, within its affinity and its container's CPU quota."""
    from joblib import cpu_count  # slow to import, and seldom needed

    return int(cpu_count())


@cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    """One pool for each process id, because a forked child inherits no threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="scopa")


def in_parallel(work: Callable[[slice], None], size: int, threads: int, least: int = 1024) -> None:
    """Call `work` on slices that cover `range(size)`. The caller's thread does one of them.

    For fewer games than `least`, waking a thread would cost more than it saves.
    """
    parts = min(threads, size // least)
    if parts <= 1:
        work(slice(0, size))
        return
    shares = [slice(size * part // parts, size * (part + 1) // parts) for part in range(parts)]
    pool = _pool(os.getpid(), threads - 1)
    others = [pool.submit(work, share) for share in shares[1:]]
    try:
        work(shares[0])
    finally:
        wait(others)
    for other in others:
        other.result()


def in_parts(work: Callable[..., None], arrays: Sequence[Any], threads: int) -> None:
    """Call `work(*arrays)`, or on several threads, `work` of the same slice of each array."""
    if threads == 1:
        work(*arrays)
    else:
        in_parallel(lambda part: work(*(array[part] for array in arrays)), len(arrays[0]), threads)
