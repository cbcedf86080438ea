"""A regression whose errors grow with the prediction, and differ between two shops."""

import numpy as np
import pandas as pd

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec

SHORT = {"objective": "under_share", "max": 0.1}


def demand(n, seed):
    """`p` is about the mean of `y`, which is never negative."""
    rng = np.random.default_rng(seed)
    p, shop = rng.uniform(1, 40, n), rng.choice(["calm", "wild"], n)
    y = (p + rng.normal(0, np.where(shop == "calm", 0.1, 0.3) * (p + 5))).clip(min=0)
    profit = rng.choice([0.25, 1, 9], n)
    return pd.DataFrame(
        {"p": p, "noise": rng.normal(size=n), "shop": shop, "profit": profit, "y": y}
    )


ROWS, TEST, FRESH = demand(2000, 0), demand(1500, 1), demand(40_000, 2)


def demand_job(family="linear", objectives=("rmse", "n_features"), rows=ROWS, **data):
    spec = {
        "data": {"dataset": "rows", "test_dataset": "test", "target": "y"} | data,
        "family": {"name": family},
        "problem": {"kind": "tradeoff", "objectives": list(objectives)},
        "search": {"generations": 8},
    }
    spec["data"]["ignore"] = ["shop", "profit"]
    tables = {"rows": Table.from_frame(rows), "test": Table.from_frame(TEST)}
    return run_in_process(*resolve(JobSpec.model_validate(spec), tables, Limits()))


def cost(rows, predicted, under, over=1):
    excess = np.asarray(predicted) - rows.y
    return np.where(excess > 0, over * excess, -under * excess).mean()
