"""Small models of every family, on a table with every kind of column."""

from dataclasses import replace

import numpy as np
import pandas as pd

from skerry_engine.data.table import Table
from skerry_engine.families.registry import BUILT_IN
from skerry_engine.models.fitted import Fitted
from skerry_engine.search.in_process import run_in_process
from skerry_engine.selection import select
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.selections import Selection
from skerry_schema.specs import JobSpec

FITTED = [name for name in BUILT_IN if name != "scores"]
TWO, THREE = [False, True], ["bad", "fair", "good"]
TRADEOFF = {"kind": "tradeoff", "objectives": ["mse", "mae"]}


def loans(labels, n_rows=240, seed=0):
    """Few distinct values, so that rows tie in their distances and share leaves."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "town": rng.choice(["Ayr", "Évry", "NA", "rio grande", None], n_rows),
            "age": rng.choice([20, 35, 50, 65, np.nan], n_rows),
            "owner": rng.choice([True, False], n_rows),
            "opened": pd.to_datetime(
                rng.choice(["2020-01-31", "2023-06-01", "2024-03-05", None], n_rows)
            ),
            "grade": rng.choice([1, 2, 3], n_rows),
            "branch": 7.0,
        }
    )
    y = frame.age.fillna(40) / 20 + (frame.town == "Ayr") + frame.owner + rng.normal(0, 0.6, n_rows)
    return frame.assign(y=np.array(labels)[pd.qcut(y, len(labels), labels=False)] if labels else y)


def searched(
    frame, family, problem=None, kinds=None, validation_fraction=None, spellings=None, **search
):
    data = {"dataset": "a", "target": "y", "kinds": kinds or {}, "spellings": spellings or {}}
    spec = JobSpec(
        data=data | ({"validation_fraction": validation_fraction} if validation_fraction else {}),
        family=family if isinstance(family, dict) else {"name": family},
        problem=problem or {},
        search={"generations": 2, "islands": 1} | search,
    )
    return run_in_process(*resolve(spec, {"a": Table.from_frame(frame)}, Limits()))


def kept(outcome, **selection):
    return select(outcome, Selection(**selection))[1]


def refitted(predictor, family, rows=slice(None), without=(), **weights):
    labels = predictor.classes and predictor.classes.labels
    frame = loans(labels)[rows]
    frame = frame[~frame.y.isin(without)]
    y = np.array([labels.index(each) for each in frame.y]) if labels else frame.y.to_numpy()
    family = family(labels and len(labels))
    params = {hyper.name: hyper.start for hyper in family.hypers} | {"trees": 8, "rounds": 8}
    state = family.fit(
        params, predictor.encoder.transform(Table.from_frame(frame)), y, 0, **weights
    )
    calibration = np.linspace(0.9, -0.2, len(labels) + 1) if labels else np.empty(0)
    return replace(predictor, models=[Fitted(family, state, calibration, None)])


def searched_scores(score_type, calibrate, n_columns):
    """A `scores` job and its rows, some of which are all but certain."""
    rng, labels = np.random.default_rng(0), THREE[: max(n_columns, 2)]
    y = rng.integers(len(labels), size=300)
    logits = rng.normal(size=(300, len(labels))) + np.eye(len(labels))[y]
    logits[:20] *= 15
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    p[0], p[1] = np.eye(len(labels))[[0, -1]]
    with np.errstate(divide="ignore"):
        scores = {"probabilities": p, "log_probabilities": np.log(p)}.get(score_type, logits)
    named = labels[-n_columns:]
    frame = pd.DataFrame(scores[:, -n_columns:], columns=named).assign(y=np.array(labels)[y])
    family = {"name": "scores", "columns": {label: label for label in named}}
    outcome = searched(frame, family | {"score_type": score_type, "calibrate": calibrate})
    return outcome, frame
