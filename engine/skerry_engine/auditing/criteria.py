"""A kept model's own selection, resolved against fresh rows."""

from skerry_engine.auditing.rows import LabelledRows, record_of
from skerry_engine.data.grouping import columns_of
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.metrics import Metric
from skerry_engine.metrics.complexity import KnownComplexity
from skerry_engine.metrics.groups import GAP_SUFFIX
from skerry_engine.metrics.naming import DecisionNames, MetricName
from skerry_engine.metrics.pairs import cell_rates, pair_aucs
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded
from skerry_schema.selections import Selection


def kept_criteria(predictor: Predictor, rows: LabelledRows) -> tuple[Criteria, list[str]]:
    """The model's own criteria on these rows, with its own groups and priors; and warnings."""
    choice, labelling = record_of(predictor)
    selection, warnings = usable_selection(choice.selection, rows)
    objectives = objectives_of(predictor, selection)
    criteria = Criteria(
        selection,
        predictor.classes,
        rows.targets,
        rows.columns,
        objectives,
        (labelling.grouping, labelling.priors),
    )
    return criteria, warnings


def usable_selection(selection: Selection, rows: LabelledRows) -> tuple[Selection, list[str]]:
    """Groups that are only reported on need not be recorded in use, so their column may lack."""
    named = [*selection.limits, *filter(None, [selection.aim])]
    is_needed = (
        selection.rule_by_group
        or any(limit.each_group or limit.max_gap is not None for limit in selection.limits)
        or any(_is_gap(figure.objective or "") for figure in named)
    )
    if selection.by is None or is_needed:
        return selection, []
    for column in columns_of(selection.by):
        try:
            rows.columns(column, "by")
        except Refusal:
            detail = f"The rows have no column {column!r}, so there are no figures by group."
            warning = Coded("no_group_column", detail, column=column)
            return selection.model_copy(update={"by": None}), [warning]
    return selection, []


def objectives_of(predictor: Predictor, selection: Selection) -> list[Metric]:
    """The objectives of the model's job, from their names. Gaps are left out without groups."""
    estimates, classes = record_of(predictor)[0].estimates["search"].objectives, predictor.classes
    has_pairs = classes and any(name.startswith(("rate:", "auc:")) for name in estimates)
    of_pairs = (
        [*cell_rates(classes.texts), *pair_aucs(classes.texts)] if classes and has_pairs else []
    )
    by_name = {metric.full_name: metric for metric in of_pairs}

    def metric(name: str) -> Metric:
        plain, colon, text = name.partition(":")
        parsed = MetricName.parse(plain)
        assert parsed is not None
        if parsed.metric.task is None:
            return KnownComplexity(name, estimates[name].value or 0)
        given = None if not colon else text if parsed.metric.argument == "class" else float(text)
        bound = parsed.bind(given, None, DecisionNames(classes) if classes else None, "objectives")
        bound.full_name = name
        return bound

    names = [name for name in estimates if selection.by is not None or not _is_gap(name)]
    return [by_name.get(name) or metric(name) for name in names]


def _is_gap(name: str) -> bool:
    return name.partition(":")[0].endswith(GAP_SUFFIX)
