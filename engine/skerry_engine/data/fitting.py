"""Chooses a job's input columns, and fits their encoder on the search rows."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder, Part
from skerry_engine.data.features import MAX_LEVELS, Category, Quantity, quantities_in
from skerry_engine.data.kinds import UNUSABLE, left_out, stray_warning
from skerry_engine.data.portions import Portion, blaming
from skerry_engine.data.scores import Probabilities, Probability, Score, scores_in
from skerry_engine.data.table import Table
from skerry_engine.data.values import is_mark, is_text, key_of, numbers_in, without
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import DataSpec, JobSpec

_COLUMNS = "family.columns"


def fit_features(
    data: DataSpec, kinds: Mapping[str, str], portions: Mapping[Split, Portion], warnings: list[str]
) -> Encoder:
    names = _feature_names(data, kinds, warnings)
    # Whole columns of each table, the main one first: they settle how a column is read.
    wholes: dict[Split | None, list[Cells]] = {}
    for role, table in {portion.role: portion.table for portion in portions.values()}.items():
        with blaming(role):
            wholes[role] = table.matching(names)
    parts: list[Part] = []
    for at, name in enumerate(names):
        search = wholes[None][at].take(portions["search"].rows)
        if kinds[name] == "category":
            parts.append(_category(search, warnings))
        else:
            columns = {role: whole[at] for role, whole in wholes.items()}
            layout = _layout(columns[None]) if kinds[name] == "date" else None
            parts.append(Quantity.fit(search, layout, _strays(columns, layout, warnings)))
    return Encoder(names, parts)


def _feature_names(data: DataSpec, kinds: Mapping[str, str], warnings: list[str]) -> list[str]:
    set_aside = {data.target, data.group, *data.ignore}
    offered = [name for name in kinds if name not in set_aside]
    guesses = left_out({name: kinds[name] for name in offered if name not in data.kinds})
    warnings += guesses
    names = [name for name in offered if kinds[name] not in UNUSABLE]
    if not names:
        cure = " ".join(guesses) or "Add a column beside the target, or ignore fewer."
        raise Refusal("no_features", f"No column is left to learn from. {cure}", "data")
    return names


def _category(search: Cells, warnings: list[str]) -> Category:
    category = Category.fit(search)
    if category.width == MAX_LEVELS and sum(category.shares) < 1 - 1e-9:
        warnings.append(
            f"Column {search.name!r} has many categories. The {MAX_LEVELS} commonest are used, "
            f"which cover {sum(category.shares):.0%} of the search rows; the rest count as one."
        )
    return category


def _layout(cells: Cells) -> str:
    values = without(cells.values, is_mark(cells.values)) if is_text(cells.values) else cells.values
    layouts = dates.layouts_of(values)
    if len(layouts) > 1:
        raise Refusal("invalid_value", dates.ambiguity(cells.name, values), "data.kinds")
    return layouts[0] if layouts else dates.ISO


def _strays(
    columns: Mapping[Split | None, Cells], layout: str | None, warnings: list[str]
) -> list[str]:
    """The words among a column's values, which are read as missing. A column of them is refused."""
    kind = "date" if layout else "number"
    words: set[str] = set()
    for role, cells in columns.items():
        read = quantities_in(cells, layout)
        strays = cells.strays(read)
        if not len(strays):
            continue
        is_misread = np.isnan(read).all() or (role and len(strays) > len(cells) / 2)
        if is_misread:
            with blaming(role):
                detail = (
                    f"{cells.cite(strays[0])}, which is not a {kind}, and so do most rows. "
                    "Correct the file, or make the column a category in data.kinds."
                )
                raise Refusal("invalid_value", detail, "data.kinds")
        place = f"In the {role} table: " if role else ""
        warnings.append(place + stray_warning(cells, strays, kind))
        words.update(map(key_of, cells.values.take(strays).unique().to_pylist()))
    return sorted(words)


def fit_scores(
    spec: JobSpec, classes: Classes | None, portions: Mapping[Split, Portion], warnings: list[str]
) -> Encoder:
    if classes is None:
        detail = "The family 'scores' takes class probabilities. Choose another for regression."
        raise Refusal("unsupported_combination", detail, "family.name")
    search = portions["search"]
    bound = _bound_columns(spec, classes, search.table)
    names = [bound[index] for index in sorted(bound)]
    if len(names) > 1:
        warnings += _sum_warnings(search.columns(names))
        return Encoder(names, scores=Probabilities())
    (positive,) = bound
    # Like its kind, whether a column is a probability is a fact about all of it.
    everywhere = np.concatenate([numbers_in(p.columns(names)[0].values) for p in portions.values()])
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
        sums = np.sum([scores_in(cells, low=0) for cells in columns], axis=0)
    odd = np.flatnonzero(~(np.isclose(sums, 1, rtol=0.03) | np.isclose(sums, 100, rtol=0.03)))
    if not len(odd):
        return []
    return [
        f"In {len(odd):,} search rows the probabilities sum to neither 1 nor 100 (row "
        f"{columns[0].row(odd[0])}: {sums[odd[0]]:.4g}), and are rescaled. Check that every "
        "class has its column."
    ]


def _direction_warnings(search: Portion, name: str, classes: Classes, positive: int) -> list[str]:
    scores = scores_in(search.columns([name])[0])
    if np.median(scores[search.y == positive]) >= np.median(scores[search.y != positive]):
        return []
    return [
        f"Column {name!r} is given as the score of {classes.labels[positive]!r}, but it tends to "
        f"be higher for {classes.labels[1 - positive]!r}. Check the label in family.columns."
    ]
