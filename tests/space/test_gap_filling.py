"""Gaps are filled with what the rest of their row leads one to expect."""

import numpy as np

from oddrow.space.gaps import Associations


def test_gaps_get_their_conditional_means_however_many_a_row_has():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 12)) + rng.normal(size=(200, 1))
    model = Associations.fit(values)
    values[rng.random(values.shape) < np.linspace(0, 1, 200)[:, None]] = np.nan
    covariance = np.linalg.inv(model.precision)
    expected = model.scaling.apply(values)
    for row, gap in zip(expected, np.isnan(values), strict=True):
        weights = np.linalg.solve(covariance[np.ix_(~gap, ~gap)], row[~gap])
        row[gap] = covariance[np.ix_(gap, ~gap)] @ weights
    np.testing.assert_allclose(model.scaling.apply(model.fill(values)), expected, atol=1e-12)
