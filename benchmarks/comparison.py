"""The time that scopa-compare takes for a hundred runs: copies of one, in ten groups.

python -m benchmarks.comparison RUN
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agents.training.run_files import read_config, write_config


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = Path(sys.argv[1])
    if not (settings := read_config(run)):
        sys.exit(f"{run} is not the folder of a run with a config.yaml.")
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(100):
            folder = shutil.copytree(run, Path(scratch, "runs", str(number)))
            own = {"seed": number % 10, "rules": {"target": 11 + number // 10}}
            write_config(Path(folder), settings | own)
        words = [
            "-m",
            "agents.cli.compare",
            f"{scratch}/runs",
            "--out",
            f"{scratch}/out",
            "--quiet",
        ]
        started = time.perf_counter()
        subprocess.run([sys.executable, *words], check=True)
        print(f"{time.perf_counter() - started:.1f} s, start-up included")


if __name__ == "__main__":
    main()
