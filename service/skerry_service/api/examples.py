"""The request bodies that the OpenAPI document shows."""

from typing import Any

from fastapi import Body
from fastapi.openapi.models import Example

_DATA = {"dataset": "data_0123456789abcdef", "target": "class"}
_JOBS = ["job_0123456789abcdef", "job_fedcba9876543210"]
_LIMITED = {
    "method": "min_cost",
    "limits": [{"true": "malignant", "predicted": "benign", "max": 0.02}],
}


def _body(**examples: tuple[str, dict[str, Any]]) -> Any:
    return Body(
        openapi_examples={
            name: Example(summary=summary, value=value)
            for name, (summary, value) in examples.items()
        }
    )


JOB = _body(
    surface=("The ROC surface of a family", {"data": _DATA, "family": {"name": "knn"}}),
    scores=(
        "The surface of your own model's probabilities",
        {"data": _DATA, "family": {"name": "scores", "columns": {"cat": "p_cat", "dog": "p_dog"}}},
    ),
    tradeoff=(
        "Error against complexity",
        {
            "data": _DATA | {"target": "price"},
            "problem": {"kind": "tradeoff", "objectives": ["mse", "weight_norm"]},
            "family": {"name": "mlp", "hidden": 5},
        },
    ),
)
EXTENSION = _body(more=("A thousand generations more", {"generations": 1000}))
COMPARISON = _body(
    batch=(
        "Families side by side, over two seeds",
        {"data": [_DATA], "families": ["knn", "mlr", "random_forest"], "seeds": [0, 1]},
    ),
    jobs=("Jobs that exist already", {"jobs": _JOBS}),
)
SELECTION = _body(
    costs=("The least cost", {"method": "min_cost", "costs": {"malignant": {"benign": 20}}}),
    limit=("The fewest errors under a limit", _LIMITED),
    review=(
        "The fewest errors with a review queue",
        {
            "actions": {"review": 0},
            "limits": [{"objective": "predicted_share", "class": "review", "max": 0.05}],
        },
    ),
    aim=("The best F1, by group", {"aim": {"objective": "f1", "class": "malignant"}, "by": "site"}),
    farthest=("When costs are unknown", {"method": "farthest"}),
)
CURVE = _body(limit=("The error as a limit moves", {"selection": _LIMITED, "limit": 0}))
PREDICTION = _body(
    rows=("Rows in the request", {"rows": [{"radius": 14.1, "texture": 20.3}]}),
    dataset=("A stored data set", {"dataset": _DATA["dataset"], "probabilities": True}),
)
_FRESH = {"dataset": _DATA["dataset"]}
AUDIT = _body(fresh=("Last month's rows, now labelled", _FRESH))
RETUNING = _body(
    same=("For the model's own selection", _FRESH),
    other=("For another", _FRESH | {"selection": _LIMITED}),
)
RENAMING = _body(name=("A name", {"name": "Triage, March"}))
