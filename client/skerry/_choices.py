"""What printing a chosen rule shows. The command line shows the same."""

from collections.abc import Mapping, Sequence

from skerry._text import number, paragraphs, point, printable, table, with_interval
from skerry_schema.audits import Audit, MixChange
from skerry_schema.base import Estimate, Label, Split, text_of
from skerry_schema.errors import quoted
from skerry_schema.outlines import Outline
from skerry_schema.selections import (
    Choice,
    FigureName,
    Limit,
    LimitReport,
    Price,
    RuleReport,
    SplitFigures,
    SplitReport,
)

_MOST_CLASSES, _MOST_MISTAKES = 20, 10  # lines of a table
_MOST_PAIRS = 12 * 11


def choice_summary(title: str, choice: Choice, outline: Outline | None = None) -> str:
    most = 5 if choice.family == "scores" and choice.estimates["search"].by_class else 50
    columns = f"Columns ({len(choice.features):,}): {quoted(choice.features, most=most)}"
    heading = map(printable, [f"{title}: {choice.family}", columns])
    itself = "\n".join(map(printable, outline.text.rstrip().split("\n"))) if outline else None
    return paragraphs("\n".join([*heading, rule_summary(choice)]), itself)


def rule_summary(report: RuleReport) -> str:
    split: Split = "test" if "test" in report.estimates else "search"
    last, wanted = report.estimates[split], _figures_of_interest(report)
    by_split = {f"{name} rows": figures for name, figures in report.estimates.items()}
    by_group = {f"{each.group} ({each.rows:,})": each for each in last.groups or ()}
    return paragraphs(
        printable(report.explanation),
        None
        if report.threshold is None
        else f"The threshold on the score is {report.threshold:.6g}.",
        printable(" ".join(report.margin.in_brief())) if report.margin and report.sides else None,
        _limits([each for each in report.limits if not each.is_fact]),
        "\n".join(_fact(each) for each in report.limits if each.is_fact),
        _price(report.price) if report.price else None,
        figures_table("", by_split, wanted),
        figures_table(f"{split} rows by group", by_group, wanted) if by_group else None,
        _never_given(report),
        confusion_table(report, split, last),
    )


def audit_summary(audit: Audit, audited: RuleReport) -> str:
    split: Split = "test" if "test" in audited.estimates else "search"
    wanted = _figures_of_interest(audited)
    columns = {f"{split} rows": audited.estimates[split], "fresh rows": audit}
    by_group = {f"{each.group} ({each.rows:,})": each for each in audit.groups or ()}
    limits = [
        [
            limit_text(each.limit),
            with_interval(each.test) + _in(each.test_group, each.test_class),
            each.verdict or "none",
        ]
        for each in audit.limits
        if each.test
    ]
    return paragraphs(
        printable(audit.explanation),
        table(["limit", "on fresh rows", "verdict"], limits) if limits else None,
        figures_table("", columns, wanted),
        figures_table("fresh rows by group", by_group, wanted) if by_group else None,
        _mix("true class", audit.class_mix),
        _mix("decision", audit.decision_mix),
        confusion_table(audited, "fresh", audit),
    )


def _mix(what: str, mix: MixChange | None) -> str | None:
    if mix is None:
        return None
    shares = mix.shares
    if len(shares) > _MOST_CLASSES:
        shares = sorted(shares, key=lambda each: (not each.moved, -abs(each.now - each.before)))
    rows = (
        [each.name, f"{each.before:.1%}", f"{each.now:.1%}", "moved" * each.moved]
        for each in shares
    )
    return _cut_table([what, "before", "now", ""], list(rows), "shares")


def limit_text(limit: Limit) -> str:
    name, parts = _name(limit) + " of each class" * limit.each_class, []
    if limit.min is not None or limit.max is not None:
        low = "" if limit.min is None else f"{limit.min:g} ≤ "
        high = "" if limit.max is None else f" ≤ {limit.max:g}"
        parts.append(low + name + high + (" in each group" if limit.each_group else ""))
    if limit.max_gap is not None:
        parts.append(f"gap in {name} ≤ {limit.max_gap:g}")
    return ", ".join(parts)


def figures_table(corner: str, columns: Mapping[str, SplitFigures], wanted: Sequence[str]) -> str:
    """The objectives, the error, the cost, and those further figures that are `wanted`."""
    shown = [_named_figures(figures, wanted) for figures in columns.values()]
    names = dict.fromkeys(name for figures in shown for name in figures)
    rows = (
        [name, *(with_interval(figures[name]) if name in figures else "" for figures in shown)]
        for name in names
    )
    return table([corner, *columns], rows)


def confusion_table(report: RuleReport, rows_name: str, figures: SplitReport) -> str | None:
    if figures.by_class:
        return f"On the {figures.rows:,} {rows_name} rows:\n" + _by_class(report, figures)
    if figures.confusion is None:
        return None
    names = [text_of(label) for label in report.classes or ()]
    rows = (
        [name, *(f"{count} ({count / sum(counts):.1%})" if count else 0 for count in counts)]
        for name, counts in zip(names, figures.confusion, strict=True)
    )
    header = ["true \\ predicted", *names, *report.actions]
    return f"On the {figures.rows:,} {rows_name} rows:\n" + table(header, rows)


def _by_class(report: RuleReport, figures: SplitReport) -> str:
    """In place of a matrix that is too wide: the classes with most mistakes, and the commonest."""
    classes = sorted(
        figures.by_class or (), key=lambda c: 2 * c.right + c.passed_on - c.rows - c.given
    )
    header = ["class, most mistakes first", "rows", "given", "precision", "recall"]
    header += ["passed on"] * bool(report.actions)
    rows = [
        [text_of(c.label), c.rows, c.given, point(c.precision), point(c.recall), c.passed_on]
        for c in classes
    ]
    mistakes = [
        [text_of(each.true), text_of(each.predicted), each.rows]
        for each in (figures.mistakes or [])[:_MOST_MISTAKES]
    ]
    return paragraphs(
        _cut_table(header, [row[: len(header)] for row in rows], "by_class"),
        table(["commonest mistakes: true", "predicted", "rows"], mistakes) if mistakes else None,
    )


def _never_given(report: RuleReport) -> str | None:
    rows = [
        [text_of(each.label), each.rows, each.needed or "too often wrong"]
        for each in report.never_given
    ]
    header = ["class never given", "first choice of rows", "rows needed"]
    return _cut_table(header, rows, "never_given") if rows else None


def _cut_table(header: list[str], rows: Sequence[Sequence[object]], field: str) -> str:
    more = len(rows) - _MOST_CLASSES
    return table(header, rows[:_MOST_CLASSES]) + f"\n… and {more:,} more in `{field}`" * (more > 0)


def _figures_of_interest(report: RuleReport) -> list[str]:
    """Of the many further figures: the aim, those that are limited, and what actions change."""
    aim = [report.price.aim] if report.price else []
    named = [*filter(None, [report.selection.aim]), *report.selection.limits]
    of_actions = [f"predicted_share:{action}" for action in report.actions]
    signed = ["under_share", "over_share", "mean_under", "mean_over"] * bool(report.sides)
    return [*map(_full_name, named), *aim, *of_actions, "selective_error", *signed]


def _full_name(figure: FigureName) -> str:
    name = figure.objective or ""
    name = name if figure.beta is None else name.replace("f_beta", f"f{figure.beta:g}")
    return name if figure.label is None else f"{name}:{text_of(figure.label)}"


def _name(figure: FigureName) -> str:
    if figure.objective is not None:
        return _full_name(figure).replace(":", " of ", figure.label is not None)
    if figure.predicted is None:
        return f"{text_of(figure.true)} missed"
    return f"{text_of(figure.true)} called {text_of(figure.predicted)}"


def _limits(reports: list[LimitReport]) -> str | None:
    header, rows = ["limit", "on search rows", "its bound"], []
    for each in reports:
        value = number(each.value) + _in(each.group, each.label)
        rows.append([limit_text(each.limit), value, number(each.bound)])
        if each.test:
            value = with_interval(each.test) + _in(each.test_group, each.test_class)
            rows[-1] += [value, each.verdict or ""]
    if any(each.test for each in reports):
        header += ["on test rows", "verdict"]
    return table(header, rows) if rows else None


def _fact(report: LimitReport) -> str:
    return f"{limit_text(report.limit)}: the model has {report.value or 0:g}."


def _in(group: str | None, label: Label | None) -> str:
    of_class = "" if label is None else f" for {text_of(label)}"
    return of_class if group is None else f"{of_class} in {group}"


def _price(price: Price) -> str:
    return printable(
        f"The price of the limits: on the search rows, {price.aim} is "
        f"{number(price.with_limits)} with them and {number(price.without_limits)} without."
    )


def _named_figures(report: SplitFigures, wanted: Sequence[str]) -> dict[str, Estimate]:
    """The rates of many classes are left to the confusion matrix."""
    few_rates = len(report.rates or []) <= 2
    hidden = ("rate:", "auc:") if len(report.objectives) > _MOST_PAIRS else "rate:"
    figures = {
        name: estimate
        for name, estimate in report.objectives.items()
        if few_rates or not name.startswith(hidden)
    }
    overall = {"error_rate": report.error_rate, "cost": report.cost}
    figures |= {name: estimate for name, estimate in overall.items() if estimate}
    return figures | {name: report.figures[name] for name in wanted if name in report.figures}
