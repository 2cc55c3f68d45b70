"""The built wheel, installed away from the checkout."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import ROOT, python

pytestmark = pytest.mark.slow


def test_the_commands_work_from_the_wheel(tmp_path):
    def run(*arguments, **options):
        result = python(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    run("-m", "build", "--outdir", "dist", ROOT)
    [wheel] = Path("dist").glob("*.whl")
    run("-m", "pip", "install", "--no-deps", "--target", "site", wheel)
    shutil.rmtree("dist")
    outside = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in run("-c", "import agents; print(agents.__file__)", **outside)

    run("site/bin/scopa-train", "game=scopone", "deals=64", "evaluations=0", "out=run", **outside)
    words = ["game=scopone", "players=[run,expert]", "deals=4", "records=true", "out=out"]
    run("site/bin/scopa-evaluate", *words, **outside)
    assert json.loads(Path("out/results.json").read_text())["complete"]
    assert "Checked 8" in run("site/bin/scopa-replay", "out/records/0-1.jsonl", **outside)
