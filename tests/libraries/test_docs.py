import pytest

from tests.test_docs import LIBRARIES, samples


@pytest.mark.parametrize("code", samples(LIBRARIES))
def test_a_code_sample_runs(code):
    exec(code, {"__name__": "sample"})
