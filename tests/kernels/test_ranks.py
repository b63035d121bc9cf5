import numpy as np
import pytest

from amble.kernels.ranks import ranks


@pytest.mark.parametrize("bits", [5, 50, 55, 63])
@pytest.mark.parametrize("runs", [None, 3])
def test_ranks_match_unique(bits, runs):
    rng = np.random.default_rng(bits)
    keys = rng.choice(rng.integers(2**bits, size=300), 3000) ^ rng.integers(4, size=3000)
    keys = np.sort(keys.reshape(runs, -1)).ravel() if runs else keys
    distinct, expected = np.unique(keys, return_inverse=True)
    rank, examples = ranks(keys)
    assert rank.tolist() == expected.tolist()
    assert keys[examples].tolist() == distinct.tolist()
