"""What the report of a job or of a comparison says."""

from collections.abc import Callable, Iterable
from datetime import datetime

from skerry_engine.search.outcome import Outcome
from skerry_schema import __version__
from skerry_schema.base import Estimate, Measure, Status
from skerry_schema.comparisons import (
    Comparison,
    ComparisonTable,
    OverallRanking,
    by_dataset,
    ranked_labels,
)
from skerry_schema.datasets import DatasetInfo
from skerry_schema.figures import Figure
from skerry_schema.jobs import Job, JobResult
from skerry_schema.plain import plain
from skerry_schema.words import BEST_MODEL_TITLES, MEANING, STANDINGS
from skerry_service.figures.comparison import dataset_figures, overall_figures
from skerry_service.figures.document import Html, document, element, figure_card, table
from skerry_service.figures.fronts import front_figures
from skerry_service.figures.wording import (
    MONTE_CARLO,
    interval,
    number,
    plain_number,
)


def job_report(job: Job, outcome: Outcome, dataset: DatasetInfo) -> str:
    family, result = job.spec.family, outcome.result
    title = job.name or f"Predicting “{job.spec.data.target}” with {family.label or family.name}"
    specification = element("pre", job.spec.model_dump_json(indent=2, exclude_defaults=True))
    return document(
        title,
        heading(title, dataset.name, job.id, job.created_at),
        _warnings([*_cancelled(job.status), *dataset.warnings, *job.warnings, *result.warnings]),
        _job_summary(result),
        *map(figure_card, front_figures(outcome)),
        element("section.card", element("h2", "The job's specification"), specification),
    )


def comparison_report(
    comparison: Comparison, reading: list[str], figures_of: Callable[[str], list[Figure]]
) -> str:
    """`reading` has the tables' warnings. `figures_of` draws the front of a job, by its id."""
    sections = by_dataset(comparison.tables)
    names = [first.dataset_name or first.dataset for first, *_ in sections]
    title = comparison.name or f"Families compared on {', '.join(names)}"
    top = heading(title, f"{len(comparison.jobs)} jobs", comparison.id, comparison.created_at)
    parts: list[str] = [
        top,
        _warnings([*reading, *comparison.warnings]),
        _overall(comparison.overall),
    ]
    parts += map(figure_card, overall_figures(comparison))
    for name, tables in zip(names, sections, strict=True):
        leader = next(each for each in tables[0].entries if each.label == tables[0].ranking[0])
        parts += [
            element("h1", name) if len(sections) > 1 else "",
            _ranking(tables),
            *map(figure_card, dataset_figures(tables)),
            element("h2", f"The front of {leader.label}"),
            *map(figure_card, figures_of(leader.jobs[0])),
        ]
    return document(title, *parts)


def heading(title: str, about: str, id: str, created_at: datetime) -> Html:
    facts = [about, f"{created_at:%Y-%m-%d %H:%M} UTC", id, f"Skerry {__version__}"]
    line = element("p.facts", *(element("span", fact) for fact in facts))
    return element("header", element("h1", title), line)


def _warnings(messages: Iterable[str]) -> str:
    items = [element("li", plain(message)) for message in dict.fromkeys(messages)]
    return element("div.note.warning", element("ul", *items)) if items else ""


def _cancelled(status: Status) -> list[str]:
    note = "This job was cancelled. Its front is the one that it had by then."
    return [note] if status == "cancelled" else []


def _meaning(measure: Measure, estimate: Estimate | None) -> Html:
    is_sampled = estimate is not None and estimate.covers == "monte_carlo"
    return element("p.hint", MEANING[measure], f" {MONTE_CARLO}" if is_sampled else "")


def _standing(ranked: ComparisonTable, label: str) -> str:
    place = ranked.standings.get(label)
    if place not in ("behind", "clearly_behind"):
        return STANDINGS[place] if place else ""
    gap = next(each.estimate for each in ranked.differences if each.other == label)
    return f"{STANDINGS[place]} by {plain_number(gap.value)}"


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return element("span", number(estimate), " ", element("small", interval(estimate)))


def _job_summary(result: JobResult) -> Html:
    best = result.best_model.figures if result.best_model else {}
    names = list(best.get("search", ()))
    rows = [
        [
            *(split.capitalize(), f"{result.rows[split]:,}", _estimate(scores.get(result.measure))),
            *(plain_number(best[split][name]) for name in names),
        ]
        for split, scores in result.scores.items()
    ]
    titles = (f"{BEST_MODEL_TITLES[name]} of the best model" for name in names)
    size = f"The front has {result.front_size:,} points, from {result.candidates:,} candidates."
    return element(
        "section.card",
        element("p.verdict", size),
        table(["Split", "Rows", result.measure, *titles], rows),
        _meaning(result.measure, result.scores["search"].get(result.measure)),
    )


def _overall(overall: OverallRanking | None) -> str:
    if overall is None:
        return ""
    rows = [
        [
            *(each.label, f"{each.mean_rank:.2f}", str(each.wins)),
            *(STANDINGS[each.standing] if each.standing else "", plain_number(each.p_value)),
        ]
        for each in overall.entries
    ]
    names = ["Family", "Mean rank", "Wins", "Standing", "p against the leader"]
    return element("section.card", element("p.verdict", overall.verdict), table(names, rows))


def _ranking(tables: list[ComparisonTable]) -> Html:
    first, labels = tables[0], ranked_labels(tables)
    columns = {
        f"{each.measure} on {each.split} rows": _by_label(each, map(_estimate, each.values))
        for each in tables
    }
    columns["Standing"] = {label: _standing(first, label) for label in labels}
    for name in first.best_models[0] if first.best_models else ():
        figures = (plain_number(model[name]) for model in first.best_models)
        columns[BEST_MODEL_TITLES[name]] = _by_label(first, figures)
    rows = [[label, *(column.get(label, "") for column in columns.values())] for label in labels]
    hint = f"The last columns are those of each family's best model, on the {first.split} rows."
    return element(
        "section.card",
        element("p.verdict", first.verdict),
        table(["Family", *columns], rows),
        _meaning(first.measure, first.values[0]),
        element("p.hint", hint) if first.best_models else "",
        _warnings(message for each in tables for message in each.warnings),
    )


def _by_label(ranked: ComparisonTable, cells: Iterable[str]) -> dict[str, str]:
    return {entry.label: cell for entry, cell in zip(ranked.entries, cells, strict=True)}
