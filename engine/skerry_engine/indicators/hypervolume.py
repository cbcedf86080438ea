"""The volume that a front dominates, up to a reference point."""

import moocore
import numpy as np

_EXACT_UP_TO = 5  # objectives: the exact cost grows exponentially with them


def hypervolume(minimised: np.ndarray, reference: np.ndarray) -> float:
    inside = minimised[(minimised < reference).all(axis=1)]
    if not len(inside):
        return 0.0
    if inside.shape[1] <= _EXACT_UP_TO:
        return float(moocore.hypervolume(inside, ref=reference))
    return float(moocore.hv_approx(inside, ref=reference, nsamples=20_000, method="DZ2019-HW"))
