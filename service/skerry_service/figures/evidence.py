"""A model's limits and figures as tables, in words that need no knowledge of Skerry."""

from collections.abc import Mapping, Sequence

from skerry_engine.metrics.naming import MetricName
from skerry_engine.metrics.signed import SIGNED
from skerry_schema.audits import MixChange
from skerry_schema.base import Estimate, text_of
from skerry_schema.selections import (
    Choice,
    Limit,
    LimitVerdict,
    SplitFigures,
    SplitReport,
)
from skerry_schema.words import LIMITED, LIMITED_IN_EACH_CLASS, NO_VERDICT, SIDES, VERDICTS
from skerry_service.figures.document import Html, element, table
from skerry_service.figures.wording import plain_number

_OF_A_CLASS = {
    "recall": "Share of true “{}” that is found (recall)",
    "precision": "Share of the decisions “{}” that are right (precision)",
    "predicted_share": "Share of rows decided as “{}”",
    "error": "Share of true “{}” that gets another class",
}
_ALWAYS_SHOWN = ("recall", "precision", "predicted_share", "selective_error")
_MOST_CLASSES = 5  # with more, the table of decisions says it better


def figure_title(name: str) -> str:
    """From a figure's name in results, such as `recall:fraud`."""
    plain, _, argument = name.partition(":")
    if plain in _OF_A_CLASS:
        return _OF_A_CLASS[plain].format(argument)
    if (parsed := MetricName.parse(plain)) is None:
        return name
    if parsed.is_gap:
        inner = figure_title(name.replace("_gap", "", 1))
        return f"Largest gap between groups: {inner[0].lower()}{inner[1:]}"
    title = parsed.metric.title if parsed.beta is None else f"F{parsed.beta:g}"
    return f"{title} ({argument})" if argument else title


def limited_title(limit: Limit) -> str:
    name = (limit.objective or "").replace("f_beta", f"f{limit.beta or 1:g}")
    if limit.each_class:
        title = name.replace("_", " ").capitalize()
        return LIMITED_IN_EACH_CLASS.get(name, f"{title} of each class")
    labels = [text_of(k) for k in (limit.true, limit.predicted, limit.label) if k is not None]
    if (kind := name or ("error" if limit.predicted is None else "rate")) in LIMITED:
        return LIMITED[kind].format(*labels)
    return figure_title(":".join([name, *labels]))


def limit_title(limit: Limit) -> str:
    bounds = (
        f"{words} {value:g}"
        for side, words in SIDES.items()
        if (value := getattr(limit, side)) is not None
    )
    return f"{limited_title(limit)}: {', '.join(bounds)}{' in each group' * limit.each_group}"


def verdict_cell(found: LimitVerdict) -> str:
    if found.verdict is None:
        return NO_VERDICT["fact" if found.is_fact else "unchecked"]
    group = "" if found.test_group is None else f" in “{found.test_group}”"
    group = group if found.test_class is None else f" for “{text_of(found.test_class)}”{group}"
    verdict = element("strong", VERDICTS[found.verdict])
    return element("span", verdict, ": ", estimate_cell(found.test), group)


def estimate_cell(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    low, high = _number(estimate.low), _number(estimate.high)
    spread = "" if low == high or estimate.value is None else f"({low}\xa0to\xa0{high})"
    return element("span", _number(estimate.value), " ", element("small", spread))


def figures_table(choice: Choice, columns: Mapping[str, SplitFigures]) -> Html:
    """A column for each set of rows."""
    shown = [_shown_figures(choice, figures) for figures in columns.values()]
    names = dict.fromkeys(name for figures in shown for name in figures)
    rows = [[figure_title(n), *(estimate_cell(each.get(n)) for each in shown)] for n in names]
    sizes = ["Rows", *(f"{figures.rows:,}" for figures in columns.values())]
    return table(["", *columns], [sizes, *rows])


def gaps_table(report: SplitReport) -> str:
    gaps = [
        [figure_title(name.replace("_gap", "", 1)), estimate_cell(estimate)]
        for name, estimate in (report.objectives | report.figures).items()
        if name.partition(":")[0].endswith("_gap")
    ]
    return table(["", "Largest gap between two groups"], gaps) if gaps else ""


def matrix_table(choice: Choice, cells: Sequence[Sequence[str]]) -> Html:
    """A row for each true class, and a column for each decision."""
    classes = [text_of(label) for label in choice.classes or ()]
    header = ["", *(f"Decided “{name}”" for name in (*classes, *choice.actions))]
    rows = ([f"Truly “{name}”", *row] for name, row in zip(classes, cells, strict=True))
    return table(header, rows)


def confusion_table(choice: Choice, confusion: list[list[int]]) -> Html:
    def cell(count: int, size: int) -> str:
        return element(
            "span", f"{count:,} ", element("small", f"{count / size:.1%}" if size else "")
        )

    return matrix_table(choice, [[cell(count, sum(row)) for count in row] for row in confusion])


def class_tables(choice: Choice, report: SplitReport) -> list[Html]:
    """In place of a matrix that is too wide: the commonest mistakes, and a line for each class."""
    mistakes = (
        [f"“{text_of(each.true)}” decided as “{text_of(each.predicted)}”", f"{each.rows:,}"]
        for each in report.mistakes or ()
    )
    notes = {text_of(label): "Ruled out" for label in choice.selection.never}
    for each in choice.never_given:
        why = f"needs about {each.needed:,} rows" if each.needed else "too often wrong"
        notes[text_of(each.label)] = f"Never given: {why}"
    classes = (
        [
            text_of(each.label),
            *(f"{count:,}" for count in (each.rows, each.given, each.passed_on)),
            *map(estimate_cell, (each.precision, each.recall)),
            notes.get(text_of(each.label), ""),
        ]
        for each in report.by_class or ()
    )
    return [
        table(["Commonest mistakes", "Rows"], mistakes),
        table(["Class", "Rows", "Given", "Passed on", "Precision", "Recall", ""], classes),
    ]


def mix_table(what: str, mix: MixChange) -> Html:
    rows = (
        [each.name, f"{each.before:.1%}", f"{each.now:.1%}", "Yes" if each.moved else "No"]
        for each in mix.shares
    )
    return table([what, "Before", "Now", "Moved by more than chance"], rows)


def _shown_figures(choice: Choice, report: SplitFigures) -> dict[str, Estimate]:
    overall = {"error_rate": report.error_rate, "cost": report.cost}
    figures = {name: estimate for name, estimate in overall.items() if estimate}
    figures |= {n: each for n, each in report.objectives.items() if "->" not in n}
    aim = choice.selection.aim and choice.selection.aim.objective
    wanted = [aim, *(_ALWAYS_SHOWN if len(choice.classes or ()) <= _MOST_CLASSES else ())]
    wanted += SIGNED if choice.sides else ()
    return figures | {n: each for n, each in report.figures.items() if n.split(":")[0] in wanted}


def _number(value: float | None) -> str:
    return f"{value:,.0f}" if value is not None and value.is_integer() else plain_number(value)
