"""Decisions a second and peak memory of an export on one core, each in a fresh process.

python -m benchmarks.dataset [PLAYER]
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import agents

DEALS = (4_000, 40_000)


def measure(player: str, form: str, deals: int) -> str:
    """The time includes the wait until the files are on the disk."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        # The first export loads the kernels and the libraries.
        for size in (1, deals):
            name = f"deals-v{size}"
            place: dict[str, Any] = {form: name if form == "minari" else Path(folder, name)}
            wall, cpu = time.perf_counter(), time.process_time()
            made = agents.export_dataset(player, deals=size, progress=False, **place)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        stored = sum(file.stat().st_size for file in Path(made["path"]).rglob("*"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    rows = made["rows"]
    figures = (rows, rows / wall, rows / cpu, megabytes, stored / 1e6)
    return f"{form:8}" + "".join(f"{figure:16,.0f}" for figure in figures)


def main() -> None:
    [player] = sys.argv[1:] or ["greedy"]
    titles = ("decisions", "a second", "a CPU second", "peak MB", "MB on disk")
    print(" " * 8 + "".join(f"{title:>16}" for title in titles))
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for form in filter(find_spec, ("numpy", "minari")):
            for deals in DEALS:
                print(pool.submit(measure, player, form, deals).result(), flush=True)


if __name__ == "__main__":
    main()
