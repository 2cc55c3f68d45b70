"""The package gets on with the program and the environment that it is installed in."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.helpers import ROOT, python

OURS = ("scopa_env", "agents", "scopa_table")
# These come with the extra that the importing module needs, which chooses their versions.
WITH_AN_EXTRA = {
    "optuna",
    "ray",
    "stable_baselines3",
    "sb3_contrib",
    "tensordict",
    "tianshou",
    "torchrl",
}
CALLS = """
import multiprocessing, agents

agents.evaluate(deals=2, records=True, out="played", workers=2)
agents.train(deals=2, evaluation_deals=2, threads=1, out="run")
agents.compare("run")
agents.export_dataset("greedy", deals=1, numpy="data")
agents.exploitability("greedy", "scopa_tiny")
agents.advise("scopa; hand 7D 1C 8S; table 4D 3B 9S 10C", "easy")
multiprocessing.set_start_method("spawn")
"""


def plain(name):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (needs for extra, needs in project["optional-dependencies"].items() if extra != "dev")
    declared = {plain(name) for needs in (project["dependencies"], *extras) for name in needs}
    imported = set()
    for path in (path for package in OURS for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - {*OURS, *sys.stdlib_module_names} - WITH_AN_EXTRA
    assert len(libraries) > 15
    assert [
        name for name in libraries if not declared & {*map(plain, providers.get(name, [name]))}
    ] == []


@pytest.mark.slow
def test_the_caller_may_still_choose_how_processes_start():
    result = python("-c", CALLS)
    assert result.returncode == 0, result.stderr
