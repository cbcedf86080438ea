import numpy as np

from tests.selection.loans import loans

MISSES = {"true": "bad", "predicted": "good", "max": 0.2}


def shifted(n, seed):
    """Loans of which a third of the good ones go bad, so that the old rule misses more."""
    rows = loans(n, seed)
    turned = np.random.default_rng([seed, 1]).random(n) < 1 / 3
    return rows.assign(y=rows.y.mask(turned, "bad"))


def misses(decisions, rows):
    return np.mean(np.asarray(decisions)[rows.y == "bad"] == "good")
