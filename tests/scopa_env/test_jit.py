import os
import shutil

from tests.helpers import ROOT, python

RULE = "import engine.jit\n\n@engine.jit.inner\ndef rule():\n    return {}\n"
SEARCH = """
from engine.jit import kernel
from engine.rules.rule import rule

@kernel
def search():
    return rule()
"""
REPORT = "from other.search import search; print(search(), len(search.stats.cache_hits))"


def test_a_cached_kernel_is_reused_until_a_file_that_it_calls_changes(tmp_path):
    for name in ("engine", "engine/rules", "other"):
        (tmp_path / name).mkdir()
    shutil.copy(ROOT / "scopa_env/engine/jit.py", tmp_path / "engine")
    (tmp_path / "other/search.py").write_text(SEARCH)

    def run(value, **variables):
        (tmp_path / "engine/rules/rule.py").write_text(RULE.format(value))
        return python("-B", "-c", REPORT, env=os.environ | variables).stdout.split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert run(2, NUMBA_BOUNDSCHECK="0" if os.environ.get("NUMBA_BOUNDSCHECK") else "1") == [
        "2",
        "0",
    ]
