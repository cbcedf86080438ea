"""Short ways to choose, and to check a choice by predicting."""

import numpy as np
import pytest

from skerry_engine.selection import select
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from tests.engine.jobs import blobs

SIZES = [200, 150, 100]
TRAIN, VALIDATION, TEST = (blobs(SIZES, spread=1.0, seed=seed) for seed in range(3))
HELD_OUT = {"validation": VALIDATION, "test": TEST}


def keep(outcome, **selection):
    return select(outcome, Selection(**selection))


def choose(outcome, **selection):
    return select(outcome, Selection(**selection), preview=True)[0]


def refused(outcome, code, **selection):
    with pytest.raises(Refusal) as caught:
        choose(outcome, **selection)
    assert caught.value.code == code, caught.value.detail
    return caught.value


def confusion(y, predicted, n_classes):
    matrix = np.zeros((n_classes, n_classes), int)
    np.add.at(matrix, (y, predicted), 1)
    return matrix


def searched(choice):
    return np.array(choice.estimates["search"].confusion)


def objectives(choice, split="search"):
    return np.array([each.value for each in choice.estimates[split].objectives.values()])
