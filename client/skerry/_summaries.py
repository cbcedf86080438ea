"""What printing a job, a comparison or a model shows. The command line shows the same."""

from collections.abc import Iterable

from skerry._progress import in_full
from skerry._text import number, paragraphs, point, printable, table, with_interval
from skerry_schema.base import Estimate, Split
from skerry_schema.comparisons import (
    Comparison,
    ComparisonTable,
    OverallRanking,
    by_dataset,
    ranked_labels,
)
from skerry_schema.jobs import BestModel, Job, JobResult
from skerry_schema.words import BEST_MODEL_TITLES, STANDINGS

MEANINGS = {
    "G": "G is the share of all better-than-random trade-offs that a front reaches: 1 is perfect.",
    "M": "M is the mean AUC over all pairs of classes: 0.5 is guessing and 1 is perfect.",
    "hypervolume": "Hypervolume is the room between a front and its reference: more is better.",
}
DELTA_MEANING = "δ(row, column) is the share that the row's front reaches and the column's doesn't."


def job_summary(job: Job) -> str:
    spec = job.spec
    name = f" ({job.name})" if job.name else ""
    title = f"Job {job.id}{name} {job.status}: {spec.family.name} for {spec.data.target!r}"
    if job.result:
        return paragraphs(printable(title), _result(job.result))
    if job.error:
        return paragraphs(printable(title), printable(job.error.detail))
    return paragraphs(printable(title), None if job.finished_at else printable(in_full(job)))


def _result(result: JobResult) -> str:
    size = (
        f"The front has {result.front_size:,} members on {len(result.objectives)} objectives, "
        f"from {result.candidates:,} candidates in {result.generations:,} generations."
    )
    scores = (
        [split, f"{result.rows[split]:,}", with_interval(measures[result.measure])]
        for split, measures in result.scores.items()
    )
    estimates = {split: measures[result.measure] for split, measures in result.scores.items()}
    legend = "\n".join([MEANINGS[result.measure], *_coverage(estimates)])
    best = _best_model(result.best_model) if result.best_model else None
    return paragraphs(best, size, table(["split", "rows", result.measure], scores), legend)


def _best_model(best: BestModel) -> str:
    names = list(best.figures["search"])
    rows = ([split, *(number(each[n]) for n in names)] for split, each in best.figures.items())
    of_class = "" if best.positive is None else f", for the class {best.positive!r}"
    figures = table(["split", *(BEST_MODEL_TITLES.get(name, name) for name in names)], rows)
    return f"{printable(f'Its best model{of_class}:')}\n{figures}"


def _coverage(estimates: dict[Split, Estimate]) -> list[str]:
    """A narrow interval would be read as certainty about new rows."""
    splits = [split for split, estimate in estimates.items() if estimate.covers == "monte_carlo"]
    note = f"The {' and '.join(splits)} intervals cover Monte Carlo error, not the choice of rows."
    return [note] if splits else []


def comparison_summary(comparison: Comparison) -> str:
    title = (
        f"Comparison {comparison.id} {comparison.status}: "
        f"{comparison.jobs_done} of {len(comparison.jobs)} jobs done"
    )
    if not comparison.tables:
        return paragraphs(title, printable(comparison.error.detail) if comparison.error else None)
    datasets = by_dataset(comparison.tables)
    sections = [
        paragraphs(_heading(tables[0]) if len(datasets) > 1 else None, _ranking(tables))
        for tables in datasets
    ]
    first = comparison.tables[0]
    legend = [MEANINGS[first.measure], *([DELTA_MEANING] if first.delta else [])]
    if first.best_models:
        names = ", ".join(first.best_models[0])
        legend.append(f"{names}: of each family's best model, on the {first.split} rows.")
    legend += _coverage({each.split: each.values[0] for each in comparison.tables})
    return paragraphs(title, *sections, _overall(comparison.overall), "\n".join(legend))


def _heading(first: ComparisonTable) -> str:
    return printable(f"Data set {first.dataset_name} ({first.dataset})")


def _overall(overall: OverallRanking | None) -> str | None:
    if overall is None:
        return None
    rows = (
        [e.label, f"{e.mean_rank:.2f}", e.wins, "" if e.p_value is None else number(e.p_value)]
        for e in overall.entries
    )
    ranks = table(["family", "mean rank", "wins", "p against the leader"], rows)
    return paragraphs("All data sets", ranks, printable(overall.verdict))


def _ranking(tables: list[ComparisonTable]) -> str:
    """One data set: every split's measure, and the first split's best models, δ and verdict."""
    main = tables[0]
    columns = {
        f"{each.split} {each.measure}": _by_label(each, map(with_interval, each.values))
        for each in tables
    }
    if main.standings:
        columns["standing"] = {label: STANDINGS[each] for label, each in main.standings.items()}
    for name in main.best_models[0] if main.best_models else ():
        columns[name] = _by_label(main, (number(model[name]) for model in main.best_models))
    rows = (
        [label, *(column.get(label, "") for column in columns.values())]
        for label in ranked_labels(tables)
    )
    return paragraphs(table(["family", *columns], rows), _delta(main), printable(main.verdict))


def _by_label(comparison: ComparisonTable, cells: Iterable[str]) -> dict[str, str]:
    return dict(zip(_labels(comparison), cells, strict=True))


def _labels(comparison: ComparisonTable) -> list[str]:
    return [entry.label for entry in comparison.entries]


def _delta(main: ComparisonTable) -> str | None:
    if main.delta is None or len(main.entries) < 2:
        return None
    order = [_labels(main).index(label) for label in main.ranking]
    rows = (
        [label, *("-" if i == j else point(main.delta[i][j]) for j in order)]
        for label, i in zip(main.ranking, order, strict=True)
    )
    return table([f"{main.split} δ", *main.ranking], rows)
