"""What the report of a job or of a comparison says."""

from collections.abc import Iterable
from datetime import datetime

from skerry_engine.search.outcome import Outcome
from skerry_schema import __version__
from skerry_schema.base import Estimate, Measure, Status
from skerry_schema.comparisons import Comparison, ComparisonTable, Entry
from skerry_schema.datasets import DatasetInfo
from skerry_schema.figures import Figure
from skerry_schema.jobs import Job, JobResult
from skerry_service.figures.comparison import by_dataset, dataset_figures
from skerry_service.figures.document import Html, document, element, figure_card, table
from skerry_service.figures.fronts import front_figures
from skerry_service.figures.wording import MEANING, MONTE_CARLO, interval, number, plain_number


def job_report(job: Job, outcome: Outcome, dataset: DatasetInfo) -> str:
    family, result = job.spec.family, outcome.result
    title = f"Predicting “{job.spec.data.target}” with {family.label or family.name}"
    specification = element("pre", job.spec.model_dump_json(indent=2, exclude_defaults=True))
    return document(
        title,
        _heading(title, dataset.name, job.id, job.created_at),
        _warnings([*_cancelled(job.status), *dataset.warnings, *job.warnings, *result.warnings]),
        _job_summary(result),
        *map(figure_card, front_figures(outcome)),
        element("section.card", element("h2", "The job's specification"), specification),
    )


def comparison_report(
    comparison: Comparison, datasets: list[DatasetInfo], leaders: dict[str, list[Figure]]
) -> str:
    """`leaders` holds, by data set, the figures of the best family's front."""
    table_names = {dataset.id: dataset.name for dataset in datasets}
    reading = [warning for dataset in datasets for warning in dataset.warnings]
    title = comparison.name or f"Families compared on {', '.join(table_names.values())}"
    heading = _heading(title, f"{len(comparison.jobs)} jobs", comparison.id, comparison.created_at)
    parts: list[str] = [heading, _warnings([*reading, *comparison.warnings])]
    for dataset, tables in by_dataset(comparison).items():
        parts += [
            element("h1", table_names[dataset]) if len(table_names) > 1 else "",
            _ranking(tables),
            *map(figure_card, dataset_figures(tables)),
            element("h2", f"The front of the leader, {leader(tables[0]).label}"),
            *map(figure_card, leaders[dataset]),
        ]
    return document(title, *parts)


def leader(ranked: ComparisonTable) -> Entry:
    return next(entry for entry in ranked.entries if entry.label == ranked.ranking[0])


def _heading(title: str, about: str, id: str, created_at: datetime) -> Html:
    facts = [about, f"{created_at:%Y-%m-%d %H:%M} UTC", id, f"Skerry {__version__}"]
    line = element("p.facts", *(element("span", fact) for fact in facts))
    return element("header", element("h1", title), line)


def _warnings(messages: Iterable[str]) -> str:
    items = [element("li", message) for message in dict.fromkeys(messages)]
    return element("div.note.warning", element("ul", *items)) if items else ""


def _cancelled(status: Status) -> list[str]:
    note = "This job was cancelled. Its front is the one that it had by then."
    return [note] if status == "cancelled" else []


def _meaning(measure: Measure, estimate: Estimate | None) -> Html:
    is_sampled = estimate is not None and estimate.covers == "monte_carlo"
    return element("p.hint", MEANING[measure], f" {MONTE_CARLO}" if is_sampled else "")


def _standing(ranked: ComparisonTable, label: str) -> str:
    difference = next((each for each in ranked.differences if each.other == label), None)
    if difference is None:
        return "Leads" if label == ranked.ranking[0] else ""
    if difference.distinguishable is False:
        return "Too close to call"
    behind = "Clearly behind" if difference.distinguishable else "Behind"
    return f"{behind} by {plain_number(difference.estimate.value)}"


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return element("span", number(estimate), " ", element("small", interval(estimate)))


def _job_summary(result: JobResult) -> Html:
    rows = [
        (split.capitalize(), f"{result.rows[split]:,}", _estimate(scores.get(result.measure)))
        for split, scores in result.scores.items()
    ]
    size = f"The front has {result.front_size:,} points, from {result.candidates:,} candidates."
    return element(
        "section.card",
        element("p.verdict", size),
        table(["Split", "Rows", result.measure], rows),
        _meaning(result.measure, result.scores["search"].get(result.measure)),
    )


def _ranking(tables: list[ComparisonTable]) -> Html:
    columns = [
        {entry.label: value for entry, value in zip(each.entries, each.values, strict=True)}
        for each in tables
    ]
    rows = [
        [label, *(_estimate(column.get(label)) for column in columns), _standing(tables[0], label)]
        for label in tables[0].ranking
    ]
    return element(
        "section.card",
        element("p.verdict", tables[0].verdict),
        table(
            ["Family", *(f"{each.measure} on {each.split} rows" for each in tables), "Standing"],
            rows,
        ),
        _meaning(tables[0].measure, tables[0].values[0]),
        _warnings(message for each in tables for message in each.warnings),
    )
