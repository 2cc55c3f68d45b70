import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import ROOT, python

RULE = """
import scopa_env.engine.compiling.decorators as decorators

@decorators.inner
def rule():
    return {}
"""
SEARCH = """
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.rules.rule import rule

@kernel
def search():
    return rule()
"""
REPORT = "from other.search import search; print(search(), len(search.stats.cache_hits))"
COMPILED, REUSED = "1 0", "1 1"


@pytest.fixture
def run():
    """Runs a kernel of another package, on a small engine with one rule in a sub-folder."""
    shutil.copytree(ROOT / "scopa_env/engine/compiling", "scopa_env/engine/compiling")
    shutil.copy(ROOT / "scopa_env/errors.py", "scopa_env")
    for folder in ("scopa_env", "scopa_env/engine/rules", "other"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "__init__.py").touch()
    Path("other/search.py").write_text(SEARCH)

    def run(value=1, **variables):
        Path("scopa_env/engine/rules/rule.py").write_text(RULE.format(value))
        result = python("-B", "-c", REPORT, env=os.environ | {"NUMBA_CACHE_DIR": ""} | variables)
        return (result.stdout + result.stderr).strip()

    return run


@pytest.mark.slow
def test_a_cached_kernel_is_reused_until_a_file_that_it_calls_changes(run):
    assert [run(), run(), run(2)] == [COMPILED, REUSED, "2 0"]
    assert run(NUMBA_BOUNDSCHECK="0" if os.environ.get("NUMBA_BOUNDSCHECK") else "1") == COMPILED


def with_a_hole(content):
    start = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 2
    return content[:start] + bytes(64) + content[start + 64 :]


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again_and_mended(run):
    run()
    for suffix, damage in [
        ("nbc", lambda _: b""),
        ("nbc", with_a_hole),
        ("nbi", lambda old: old[:30]),
    ]:
        [path] = Path("other").rglob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert run() == COMPILED
    assert run() == REUSED


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_is_done_without(run):
    run()
    [path] = Path("other").rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert run() == COMPILED


def test_with_the_compiler_turned_off_a_command_says_so():
    result = python(ROOT / "evaluate.py", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    [line] = result.stderr.splitlines()
    assert (result.returncode, line.endswith("Unset NUMBA_DISABLE_JIT.")) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    ["from other.weights import LEAST", "from .weights import LEAST", "from other.go import LEAST"],
)
def test_a_constant_from_a_file_without_kernels_is_not_served_stale(run, line):
    Path("other/go.py").write_text("from other.weights import (\n    LEAST,\n)\n")
    Path("other/search.py").write_text(line + SEARCH.replace("rule()", "LEAST"))
    for value in (3, 4):
        Path("other/weights.py").write_text(f"LEAST = {value}\n")
        assert run() == f"{value} 0"
