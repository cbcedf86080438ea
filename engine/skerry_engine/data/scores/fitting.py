"""Binds score columns to classes, and fits their encoder on the search rows."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder, ScoreEncoder
from skerry_engine.data.scores import checks
from skerry_engine.data.scores.encoders import Probabilities, Probability, Score, Softmax
from skerry_engine.data.scores.parsing import parse_scores
from skerry_engine.data.splits import Subset
from skerry_engine.data.table import Table
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import FamilySpec, JobSpec

_COLUMNS = "family.columns"


def fit_scores(
    spec: JobSpec, classes: Classes | None, subsets: Mapping[Split, Subset], warnings: list[str]
) -> Encoder:
    """Fits the encoder of the family `scores`, and adds to `warnings`."""
    if classes is None:
        detail = "The family 'scores' takes class probabilities. Choose another for regression."
        raise Refusal("unsupported_combination", detail, "family.name")
    search = subsets["search"]
    bound = _bound_columns(spec, classes, search.table)
    names = [bound[index] for index in sorted(bound)]
    columns = search.columns(names)
    weights = np.ones(len(search)) if search.weights is None else search.weights
    weights = weights / weights.mean()
    if len(names) == 1:
        (positive,) = bound
        scores = _fit_one_column(spec.family, columns[0], search.y, weights, positive)
        warnings += checks.direction_warnings(columns[0], search.y, classes, positive)
        if isinstance(scores, Probability):
            warnings += checks.clipping_warnings(subsets, names[0])
    else:
        scores = _fit_columns(spec.family, columns, search.y, weights)
        if spec.family.score_type in (None, "probabilities"):
            warnings += checks.sum_warnings(columns)
        warnings += checks.binding_warnings(scores.encode(columns), search.y, classes, names)
    return Encoder(names, scores=scores)


def _fit_one_column(
    family: FamilySpec, cells: Cells, y: np.ndarray, weights: np.ndarray, positive: int
) -> ScoreEncoder:
    score_type = family.score_type
    if score_type is None:
        scores = parse_scores(cells, "margins")
        score_type = "margins" if ((scores < 0) | (scores > 1)).any() else "probabilities"
    if _calibrates(family, score_type):
        return Score.fit(cells, y, positive, score_type, weights)
    if score_type != "probabilities":
        return Score(positive, score_type=score_type)
    parse_scores(cells, score_type, is_alone=True)  # only held-out rows are clipped
    return Probability(positive)


def _fit_columns(
    family: FamilySpec, columns: list[Cells], y: np.ndarray, weights: np.ndarray
) -> ScoreEncoder:
    if family.score_type is None:
        checks.refuse_logits(columns)
    score_type = family.score_type or "probabilities"
    if _calibrates(family, score_type):
        return Softmax.fit(columns, y, score_type, weights)
    return Probabilities() if score_type == "probabilities" else Softmax(score_type)


def _calibrates(family: FamilySpec, score_type: str) -> bool:
    """Margins have no scale of their own, so they are calibrated unless the spec says not to."""
    return score_type == "margins" if family.calibrate is None else family.calibrate


def _bound_columns(spec: JobSpec, classes: Classes, table: Table) -> dict[int, str]:
    """The score column of each class index: as given, or else the one named after the class."""
    given, target = spec.family.columns or {}, spec.data.target
    table.require(given.values(), _COLUMNS)
    bound = {_class_with_rows(label, classes): name for label, name in given.items()}
    if len(set(bound.values()) - {target}) < len(given):
        detail = "Give each class one column of its own in family.columns, and not the target."
        raise Refusal("invalid_request", detail, _COLUMNS)
    is_enough = len(classes) == 2 and len(bound) == 1
    # One class's logit or margin means nothing without the other's, where the table has that.
    if is_enough and spec.family.score_type not in ("logits", "margins"):
        return bound
    spare = [name for name in table.names if name != target and name not in given.values()]
    found = [classes.find(name) for name in spare]
    for index in range(len(classes)):
        if index not in bound and found.count(index) == 1:
            bound[index] = spare[found.index(index)]
    lacking = [text for index, text in enumerate(classes.texts) if index not in bound]
    if lacking and not is_enough:
        raise Refusal(
            "invalid_probabilities",
            f"The table does not have one column named after class {quoted(lacking)}. Say which "
            f"column holds its score in family.columns, as {{{lacking[-1]!r}: 'its column'}}. "
            f"The columns are {quoted(table.names)}.",
            _COLUMNS,
        )
    return bound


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
