import importlib.util

import pytest

from examples.harness import Budget
from scopa_env import Player
from tests.manual import LIBRARIES, samples
from tests.releases.frozen import RELEASES, python_samples


@pytest.mark.parametrize("code", [*samples(*LIBRARIES), *python_samples(libraries=True)])
def test_a_code_sample_of_today_or_of_a_release_runs(code):
    exec(code, {"__name__": "sample"})


@pytest.mark.parametrize(
    "path",
    [path for release in RELEASES for path in sorted(release.glob("examples/train_*.py"))],
    ids=lambda path: f"{path.parents[1].name}:{path.name}",
)
def test_an_example_of_a_release_trains_unedited(path):
    spec = importlib.util.spec_from_file_location("example", path)
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    assert isinstance(example.train("scopa", Budget(steps=1), 0), Player)
