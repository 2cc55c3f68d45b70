"""The package, installed read-only and away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, python

pytestmark = pytest.mark.slow
# Root writes anywhere unless it gives that right up.
AS_A_USER = (
    ["setpriv", "--bounding-set=-dac_override"] if os.name == "posix" and os.geteuid() == 0 else []
)


def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{ROOT.as_uri()}"


def page_files(root):
    return {path.relative_to(root) for path in (root / "scopa_table/static").rglob("*")}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    dist, site = map(tmp_path_factory.mktemp, ("dist", "site"))
    assert python("-m", "build", "--outdir", dist, ROOT).returncode == 0
    result = python("-m", "pip", "install", "--no-deps", "--target", site, *dist.glob("*.whl"))
    assert result.returncode == 0, result.stderr
    subprocess.run(["chmod", "-R", "a-w", site], check=True)
    yield site
    subprocess.run(["chmod", "-R", "u+w", site], check=True)


def test_installing_from_git_gives_the_files_of_the_wheel(site):
    def files(root):
        return {path.relative_to(root) for path in root.rglob("*") if "dist-info" not in str(path)}

    result = python("-m", "pip", "install", "--no-deps", "--target", "cloned", git_url())
    assert result.returncode == 0, result.stderr
    assert files(Path("cloned")) == files(site)


def test_the_commands_and_opponents_work_when_installed(site, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "cache"
    settings = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(cache)}
    settings.pop("NUMBA_CACHE_DIR", None)

    def run(*words):
        command = [*AS_A_USER, sys.executable, *words]
        result = subprocess.run(command, capture_output=True, text=True, env=settings, timeout=600)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert str(site) in run("-c", "import agents; print(agents.__file__)")
    run(site / "bin/scopa-train", "game=scopone", "deals=64", "evaluations=0", "out=run")
    # These read every shipped file. The searches read no other, and would be compiled anew.
    players = "players=[run,easy,medium,hard_net]"
    run(site / "bin/scopa-evaluate", "game=scopone", players, "deals=2", "records=true", "out=out")
    assert json.loads(Path("out/results.json").read_text())["complete"]
    assert "Checked 4" in run(site / "bin/scopa-replay", "out/records/0-1.jsonl")
    run(site / "bin/scopa-analyse", "out/records/0-1.jsonl", "--player", "easy", "--html", "a.html")
    assert Path("a.html").read_text().count("<section") == 40
    assert "--export" in run(site / "bin/scopa-table", "--help")
    assert page_files(site) == page_files(ROOT) != set()
    assert list(cache.rglob("*.nbc"))
    assert not list(site.rglob("*.nbc"))
