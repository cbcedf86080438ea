"""Calibrated scores with columns beside them: loans of two classes, and a triage of three."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec

as_table = Table.from_frame


def loans(n, seed):
    """`p` is the chance of "bad", which is higher for one sex."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], n)
    p = expit(rng.normal(np.where(sex == "f", -0.2, -1.8), 1.4))
    return pd.DataFrame(
        {
            "p": p,
            "sex": sex,
            "age": rng.integers(18, 80, n),
            "amount": rng.lognormal(6.5, 0.7, n).round(2),
            "balance": rng.normal(size=n),
            "income": np.where(np.arange(n) == 7, np.nan, rng.random(n)),
            "y": np.where(rng.random(n) < p, "bad", "good"),
        }
    )


def triage(n, seed):
    rng = np.random.default_rng(seed)
    p = softmax(rng.normal([1.2, 0, -1.2], 1.5, (n, 3)), axis=1)
    y = (p.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)
    return pd.DataFrame(p, columns=list("abc")).assign(y=np.array(list("abc"))[y])


TEST, FRESH = loans(3000, 1), loans(40_000, 2)


def loans_job(rows=None, family=None, test=TEST, data=None, **spec):
    rows = loans(3000, 0) if rows is None else rows
    family = {"name": family} if family else {"name": "scores", "columns": {"bad": "p"}}
    return _job(rows, test, family, data or {}, spec)


def triage_job():
    search = {"generations": 2, "cost_samples": 200}
    return _job(triage(3000, 0), triage(3000, 1), {"name": "scores"}, {}, {"search": search})


def _job(rows, test, family, data, spec):
    data = {"dataset": "rows", "test_dataset": "test", "target": "y", **data}
    tables = {"rows": as_table(rows), "test": as_table(test)}
    return run_in_process(*resolve(JobSpec(data=data, family=family, **spec), tables, Limits()))
