"""Small data sets and quick fits for the families' tests."""

import numpy as np

from skerry_engine.families.registry import family_class

# Smaller than the defaults, so that a fit takes milliseconds.
QUICK = {"hidden": 8, "trees": 8, "rounds": 10, "learning_rate": 0.3}


def sample(n_classes, rows=120, features=4, seed=0):
    """Read-only rows, as Ray delivers them, whose target follows the first two features."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, features))
    if n_classes is None:
        y = 2 * x[:, 0] - x[:, 1] + 0.1 * rng.standard_normal(rows)
    else:
        y = rng.permutation(rows) % n_classes
        angles = 2 * np.pi * y / n_classes
        x[:, :2] = 0.4 * x[:, :2] + np.column_stack([np.cos(angles), np.sin(angles)])
    return frozen(x.astype(np.float32)), frozen(y)


def frozen(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def quick_params(family):
    return {hyper.name: QUICK.get(hyper.name, hyper.start) for hyper in family.hypers}


def fitted(name, n_classes, x, y, **params):
    family = family_class(name)(n_classes)
    return family, family.fit(quick_params(family) | params, x, y, seed=0)
