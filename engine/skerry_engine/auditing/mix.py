"""Whether the shares of the classes, or of the decisions, have moved."""

from collections.abc import Sequence

import numpy as np

from skerry_schema.audits import MixChange, ShareChange

# Low enough for two mixes to be tested on each of 90 nights, with one false alarm in twenty runs.
_LEVEL = 0.00025


def mix_change(names: Sequence[str], before: np.ndarray, now: np.ndarray) -> MixChange:
    """Compares two samples' counts, each (len(names),). Exact tests suit a rare class too."""
    from scipy.stats import fisher_exact  # slow to import

    shares_before, shares_now = before / before.sum(), now / now.sum()
    before, now = (np.rint(each).astype(np.int64) for each in (before, now))
    n_before, n_now = int(before.sum()), int(now.sum())
    n_seen = np.count_nonzero(before + now)
    n_tests = n_seen if n_seen > 2 else 1  # of two shares, one says all
    p_values = [
        min(1.0, n_tests * float(fisher_exact([[a, n_before - a], [b, n_now - b]]).pvalue))
        for a, b in zip(before.tolist(), now.tolist(), strict=True)
    ]
    shares = [
        ShareChange(name=name, before=a, now=b, moved=p < _LEVEL)
        for name, a, b, p in zip(names, shares_before, shares_now, p_values, strict=True)
    ]
    least = min(p_values)
    return MixChange(shares=shares, rows_before=n_before, p_value=least, moved=least < _LEVEL)
