import numpy as np
import pytest

from scopa_env.adapters import with_pass


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_only_an_empty_mask_gets_a_pass(dtype):
    masks = np.zeros((3, 1, 40), dtype)
    masks[1, 0, [0, 5]] = masks[2, 0, 39] = 1
    passing = with_pass(masks)
    assert [np.flatnonzero(row).tolist() for row in passing] == [[0], [0, 5], [39]]
    assert (passing.dtype, passing.max(), masks[0].any()) == (dtype, 1, False)
    assert np.array_equal(with_pass(masks[0, 0]), passing[0, 0])
