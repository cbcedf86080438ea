"""That a number is missing is a feature, in a model, in its file and in its export."""

import numpy as np
import pandas as pd
import pytest

from skerry_engine.data.table import Table
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.search.in_process import run_in_process
from skerry_engine.selection import select
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.selections import Selection
from skerry_schema.specs import JobSpec
from tests.export.helpers import assert_agrees


def rows(seed):
    """Only the gaps in `income` tell the classes apart."""
    rng = np.random.default_rng(seed)
    y, (income, age, debt) = rng.integers(2, size=300), rng.normal(size=(3, 300))
    income[rng.random(300) < 0.05 + 0.9 * y], debt[rng.random(300) < 0.1] = np.nan, np.nan
    town = rng.choice(["north", "south"], 300)
    return pd.DataFrame({"age": age, "income": income, "town": town, "debt": debt, "y": y})


@pytest.mark.parametrize("family", ["mlr", "tree"])
def test_a_model_learns_from_the_gaps(family):
    data, search = {"dataset": "rows", "target": "y"}, {"generations": 1}
    spec = JobSpec(data=data, family={"name": family}, search=search)
    outcome = run_in_process(*resolve(spec, {"rows": Table.from_frame(rows(0))}, Limits()))
    predictor, fresh = select(read_front(write_front(outcome)), Selection())[1], rows(1)
    assert [part.width for part in outcome.dataset.encoder.parts] == [1, 2, 2, 2]
    assert np.mean(assert_agrees(predictor, fresh, 1e-6)["decision"] == fresh.y) > 0.88
