"""Binds score columns to classes, and fits their encoder on the search rows."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.scores.encoders import Probabilities, Probability, Score, parse_scores
from skerry_engine.data.splits import Subset
from skerry_engine.data.table import Table
from skerry_engine.data.values import (
    to_numbers,
)
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import JobSpec

_COLUMNS = "family.columns"


def fit_scores(
    spec: JobSpec, classes: Classes | None, subsets: Mapping[Split, Subset], warnings: list[str]
) -> Encoder:
    if classes is None:
        detail = "The family 'scores' takes class probabilities. Choose another for regression."
        raise Refusal("unsupported_combination", detail, "family.name")
    search = subsets["search"]
    bound = _bound_columns(spec, classes, search.table)
    names = [bound[index] for index in sorted(bound)]
    if len(names) > 1:
        warnings += _sum_warnings(search.columns(names))
        return Encoder(names, scores=Probabilities())
    (positive,) = bound
    # Like its kind, whether a column is a probability is a fact about all of it.
    everywhere = np.concatenate([to_numbers(p.columns(names)[0].values) for p in subsets.values()])
    if ((everywhere < 0) | (everywhere > 1)).any():
        encoder = Encoder(names, scores=Score.fit(search.columns(names)[0], search.y, positive))
    else:
        encoder = Encoder(names, scores=Probability(positive))
    warnings += _direction_warnings(search, names[0], classes, positive)
    return encoder


def _bound_columns(spec: JobSpec, classes: Classes, table: Table) -> dict[int, str]:
    """The score column of each class index."""
    given = spec.family.columns or _named_after_classes(classes, table, spec.data.target)
    table.require(given.values(), _COLUMNS)
    bound = {_class_with_rows(label, classes): name for label, name in given.items()}
    if len(set(bound.values()) - {spec.data.target}) < len(given):
        detail = "Give each class one column of its own in family.columns, and not the target."
        raise Refusal("invalid_request", detail, _COLUMNS)
    lacking = [label for index, label in enumerate(classes.labels) if index not in bound]
    if lacking and len(classes) > 2:
        detail = f"family.columns has no column for class {quoted(lacking)}. Give every class one."
        raise Refusal("invalid_probabilities", detail, _COLUMNS)
    return bound


def _named_after_classes(classes: Classes, table: Table, target: str) -> dict[str, str]:
    names = [name for name in table.names if name != target and classes.find(name) is not None]
    if sorted(map(classes.index, names)) != list(range(len(classes))):
        raise Refusal(
            "invalid_probabilities",
            f"The table does not have one column named after each class ({quoted(classes.texts)}). "
            f"Say which column holds each probability in family.columns, as "
            f"{{{classes.texts[-1]!r}: 'its column'}}. The columns are {quoted(table.names)}.",
            _COLUMNS,
        )
    return {name: name for name in names}


def _class_with_rows(label: str, classes: Classes) -> int:
    index = classes.find(label)
    if index is None:
        raise Refusal(
            "unknown_class",
            f"There is a probability column for {label!r}, but no row to search on has that "
            f"class; the rows have {quoted(classes.labels)}. Its error rates cannot be learned. "
            "Add rows of it, or leave its column out, and the others will be rescaled.",
            _COLUMNS,
        )
    return index


def _sum_warnings(columns: list[Cells]) -> list[str]:
    """Rounding and percentages are rescaled quietly. Other sums suggest a column is missing."""
    with np.errstate(over="ignore"):
        sums = np.sum([parse_scores(cells, low=0) for cells in columns], axis=0)
    odd = np.flatnonzero(~(np.isclose(sums, 1, rtol=0.03) | np.isclose(sums, 100, rtol=0.03)))
    if not len(odd):
        return []
    return [
        f"In {len(odd):,} search rows the probabilities sum to neither 1 nor 100 (row "
        f"{columns[0].row(odd[0])}: {sums[odd[0]]:.4g}), and are rescaled. Check that every "
        "class has its column."
    ]


def _direction_warnings(search: Subset, name: str, classes: Classes, positive: int) -> list[str]:
    scores = parse_scores(search.columns([name])[0])
    if np.median(scores[search.y == positive]) >= np.median(scores[search.y != positive]):
        return []
    return [
        f"Column {name!r} is given as the score of {classes.labels[positive]!r}, but it tends to "
        f"be higher for {classes.labels[1 - positive]!r}. Check the label in family.columns."
    ]
