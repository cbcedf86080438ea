"""Binds score columns to classes, and fits their encoder on the search rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.scores.encoders import Probability
from skerry_engine.data.scores.reading import fit_score_encoder, score_warnings
from skerry_engine.data.scores.second_column import second_column_warnings
from skerry_engine.data.splits import Subset, in_table
from skerry_engine.data.table import Table
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec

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
    if len(names) == 1:
        warnings += second_column_warnings(spec, search, classes, min(bound), names[0])
    reading = spec.family.score_type, spec.family.calibrate
    scores = fit_score_encoder(columns, min(bound), search.y, search.weights, *reading)
    warnings += score_warnings(scores, columns, search.y, classes)
    if isinstance(scores, Probability):
        warnings += _clipping_warnings(subsets, names[0])
    return Encoder(names, scores=scores)


def _clipping_warnings(subsets: Mapping[Split, Subset], name: str) -> Iterator[str]:
    """Warns about held-out values outside 0 to 1, in a single column of probabilities."""
    for split, subset in subsets.items():
        (cells,) = subset.columns([name])
        values = cells.numbers()
        outside = np.flatnonzero((values < 0) | (values > 1))
        if len(outside):
            detail = (
                f"{cells.cite(outside[0])}. The search rows hold probabilities, so "
                f"{len(outside):,} {split} value(s) are clipped to 0 or 1. If the column is a "
                "score on another scale, set family.score_type to 'margins'."
            )
            yield in_table(
                subset.role,
                Coded("scores_clipped", detail, column=name, rows=len(outside)),
            )


def _bound_columns(spec: JobSpec, classes: Classes, table: Table) -> dict[int, str]:
    """The score column of each class index: as given, or else the one named after the class."""
    given, target = spec.family.columns or {}, spec.data.target
    table.require(given.values(), _COLUMNS)
    bound = {_class_with_rows(label, classes): name for label, name in given.items()}
    if len(set(bound.values()) - {target}) < len(given):
        detail = "Give each class one column of its own in family.columns, and not the target."
        raise Refusal("invalid_request", detail, _COLUMNS)
    # One class's logit or margin means nothing without the other's, where the table has that.
    is_relative = spec.family.score_type in ("logits", "margins")
    if len(classes) == 2 and len(bound) == 1 and not is_relative:
        return bound
    spare = [name for name in table.names if name != target and name not in given.values()]
    found = [classes.find(name) for name in spare]
    for index, text in enumerate(classes.texts):
        if index not in bound and (text in spare or found.count(index) == 1):
            bound[index] = text if text in spare else spare[found.index(index)]
    lacking = [text for index, text in enumerate(classes.texts) if index not in bound]
    if lacking and not (len(classes) == 2 and bound):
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
