import numpy as np
from reference_cases import reference

from oddrow import IQR


@reference("iqr")
def test_quartile_fences(case):
    rule = IQR(**case.params).fit(case.X)
    case.check(
        q1=rule.q1_[0],
        q3=rule.q3_[0],
        lower=rule.lower_[0],
        upper=rule.upper_[0],
        whiskers=rule.whiskers_[:, 0],
        outliers=np.flatnonzero(rule.flagged_),
    )
