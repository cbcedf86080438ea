import numpy as np
import pytest

from tests.engine.jobs import blobs, run, tradeoff
from tests.selection.helpers import HELD_OUT, TRAIN


@pytest.fixture(scope="session")
def roc():
    return run(TRAIN, **HELD_OUT, generations=16, cost_samples=100)


@pytest.fixture(scope="session")
def binary():
    return run(
        blobs([400, 200], spread=0.8), test=blobs([300, 300], spread=0.8, seed=1), generations=12
    )


@pytest.fixture(scope="session")
def subsets():
    problem = tradeoff(
        "error_rate", {"name": "precision", "class": 2}, "n_features", select_features=True
    )
    return run(TRAIN, **HELD_OUT, problem=problem, generations=15)


@pytest.fixture(scope="session")
def separability():
    return run(TRAIN, **HELD_OUT, problem={"kind": "separability"}, generations=12)


@pytest.fixture(scope="session")
def regression():
    def rows(seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 6, (120, 1))
        return x, np.sin(x[:, 0]) + rng.normal(0, 0.3, len(x))

    problem = tradeoff("mse", "model_size")
    return run(
        rows(0), "tree", validation=rows(1), test=rows(2), problem=problem, generations=24, folds=2
    )
