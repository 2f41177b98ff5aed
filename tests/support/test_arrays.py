import numpy as np
import pytest

from oddrow.support.arrays import count_distinct


@pytest.mark.parametrize("size", [0, 1, 200])
def test_distinct_values_are_counted(size):
    values = np.random.default_rng(0).integers(100, size=size)
    assert count_distinct(values) == len(set(values.tolist()))
