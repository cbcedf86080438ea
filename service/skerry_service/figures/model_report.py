"""What the report of a model says, to a reviewer who has not used Skerry."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from skerry_engine.auditing.audit import AUDITS, audit
from skerry_engine.auditing.importance import Importance, permutation_importance
from skerry_engine.auditing.rows import LabelledRows
from skerry_engine.data.grouping import columns_of
from skerry_engine.decisions.costs import action_costs, answer_columns
from skerry_engine.decisions.margins.asking import has_signed_costs
from skerry_engine.families.registry import family_class
from skerry_engine.readable.outline import outline_of
from skerry_schema.audits import Audit, AuditRequest
from skerry_schema.base import Split, text_of
from skerry_schema.jobs import Job
from skerry_schema.plain import plain
from skerry_schema.selections import Cost, LimitVerdict, ModelInfo, SplitReport
from skerry_schema.words import VERDICTS
from skerry_service.figures import evidence
from skerry_service.figures.document import Html, document, element, table
from skerry_service.figures.report import heading
from skerry_service.figures.wording import plain_number
from skerry_service.models.kept import KeptModel

_ROWS: dict[Split, str] = {
    "search": "Search rows",
    "validation": "Validation rows",
    "test": "Test rows",
}
_FRESH = "Fresh rows"
_MOST_COLUMNS, _MOST_NAMES = 25, 100


def model_report(kept: KeptModel, fresh: AuditRequest | None) -> str:
    """With `fresh` rows, it has their audit, and the columns' importance is measured on them."""
    model, job = kept.info, kept.job
    reports: dict[str, SplitReport] = {_ROWS[s]: each for s, each in model.estimates.items()}
    audited: Audit | None = None
    unseen: tuple[str, LabelledRows] | None = None
    if fresh:
        unseen = "fresh rows", kept.read(fresh)
        reports[_FRESH] = audited = audit(kept.predictor, unseen[1])
    elif held_out := kept.held_out():
        unseen = f"{held_out[0]} rows of the search that fitted it", held_out[1]
    rows_name, last = list(reports.items())[-1]
    title = model.name or f"A model that predicts “{job.spec.data.target}”"
    trained_on = kept.dataset(job.spec.data.dataset)
    assert model.id and model.created_at
    return document(
        title,
        heading(title, trained_on.name, model.id, model.created_at),
        _summary(model, audited),
        _sources(kept, fresh, audited),
        _decisions(kept),
        _itself(kept),
        _limits(model, audited),
        _costs(model),
        _figures(model, reports, bool(fresh and unseen and not unseen[1].is_fresh)),
        _groups(model, rows_name.lower(), last),
        _mixes(audited),
        _columns(kept, unseen),
        _card("Caveats", _list(_caveats(model, job, audited, trained_on.warnings))),
    )


def _card(title: str, *parts: str) -> Html:
    return element("section.card", element("h2", title), *parts)


def _list(items: Iterator[str]) -> Html:
    return element("ul", *(element("li", plain(item)) for item in dict.fromkeys(items)))


def _names(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    return ", ".join(f"“{name}”" for name in names[:_MOST_NAMES]) + more


def _summary(model: ModelInfo, audited: Audit | None) -> str:
    limits: list[LimitVerdict] = [each for each in (audited or model).limits if not each.is_fact]
    verdicts = [each.verdict for each in limits if each.verdict]
    if not limits:
        return ""
    text = "Its limits have not been checked on rows that played no part in choosing it."
    if verdicts:
        counts = [f"{verdicts.count(v)} {w.lower()}" for v, w in VERDICTS.items() if v in verdicts]
        counts += [f"{len(limits) - len(verdicts)} not checked"] * (len(verdicts) < len(limits))
        text = f"Its limits on the {'fresh' if audited else 'test'} rows: {', '.join(counts)}."
    return element(
        "div.note.bad" if "broken" in verdicts else "div.card", element("p.verdict", text)
    )


def _sources(kept: KeptModel, fresh: AuditRequest | None, audited: Audit | None) -> Html:
    """The table behind each set of rows, and the dates of its upload and of its rows."""
    model, data = kept.info, kept.job.spec.data

    def named(id: str) -> str:
        info = kept.dataset(id)
        return f"“{info.name}” ({id}), uploaded on {info.created_at:%Y-%m-%d}"

    if model.retuned_on:
        name = f"“{model.retuned_on_name}” " if model.retuned_on_name else ""
        sources = {
            _ROWS["search"]: f"{name}({model.retuned_on}), given on {model.created_at:%Y-%m-%d}"
        }
    else:
        sources = {
            _ROWS[split]: named(getattr(data, f"{split}_dataset", None) or data.dataset)
            + _period(kept.period_of(split))
            for split in model.estimates
        }
    if fresh and audited:
        sources[_FRESH] = named(fresh.dataset) + _period(kept.period_in(fresh.dataset))
        sources[_FRESH] += f"; audited on {datetime.now(UTC):%Y-%m-%d}"
    rows = (element("tr", element("th", n), element("td", f"{t}.")) for n, t in sources.items())
    return _card("Where the evidence comes from", element("table.list", *rows))


def _period(period: tuple[str, str, str] | None) -> str:
    return "" if period is None else "; “{}” runs from {} to {}".format(*period)


def _decisions(kept: KeptModel) -> Html:
    model, data, rule = kept.info, kept.job.spec.data, kept.predictor.rule
    outcomes = [*map(text_of, model.classes or ()), *model.actions]
    what = f"gives each row one of {_names(outcomes)}" if outcomes else "gives each row a number"
    if len(outcomes) > _MOST_COLUMNS:
        what = f"gives each row one of {len(model.classes or ()):,} classes"
        what += ", or an action" * bool(model.actions)
    kind, answers = family_class(model.family).description, answer_columns(model.selection)
    actions = [
        f"“{name}” leads to the class in “{answers[name]}”, and figures are of that final answer."
        if name in answers
        else f"“{name}” is neither right nor a mistake."
        for name in model.actions
    ]
    facts = {
        "Decides": f"It predicts “{data.target}”, and {what}.",
        "Actions": " ".join(actions) or None,
        "Reads": _names(model.features),
        "Kind of model": f"{model.family}: {kind}",
        "Ensemble": model.ensemble and f"The average of {len(model.ensemble)} such models.",
        "Threshold": model.threshold is not None and f"{model.threshold:.6g}, on the score.",
        "Margin": (model.margin and " ".join(model.margin.in_brief())) or None,
        "Amounts": rule and rule.amounts and f"Its costs depend on {_names(rule.amounts)}.",
        "Groups": rule
        and rule.grouping
        and f"It has a rule of its own for each group of {_names(rule.grouping.columns)}.",
        "Row weights": data.weight and f"Figures count each row by “{data.weight}”.",
        "Retuned": model.retuned_from and f"It keeps the fit of {model.retuned_from}.",
        "How it was chosen": model.plain_explanation,
    }
    rows = (
        element("tr", element("th", name), element("td", text))
        for name, text in facts.items()
        if isinstance(text, str)
    )
    return _card("What it decides", element("table.list", *rows))


def _itself(kept: KeptModel) -> Html:
    """A long model is cut short, with the whole of it a click away."""
    short = outline_of(kept.predictor, short=True)
    parts = [element("pre.whole", short.text)]
    if short.nodes and short.nodes[0].means:
        parts.append(element("p.hint", "Rows and shares are of the rows that it was fitted on."))
    if short.is_cut:
        whole = element("pre", outline_of(kept.predictor).text)
        parts.append(element("details", element("summary", "All of it"), whole))
    return _card("The model itself", *parts)


def _limits(model: ModelInfo, audited: Audit | None) -> str:
    if not model.limits:
        return ""
    rows = [
        [evidence.limit_title(each.limit), plain_number(each.value), evidence.verdict_cell(each)]
        for each in model.limits
    ]
    for row, found in zip(rows, audited.limits if audited else (), strict=False):
        row.append(evidence.verdict_cell(found))
    header = ["Limit", _ROWS["search"], _ROWS["test"], *([_FRESH] if audited else [])]
    confidence, price, price_text = model.selection.confidence or 0.95, model.price, ""
    if price:
        price_text = (
            f"The price of the limits, on the search rows. {evidence.figure_title(price.aim)}: "
            f"{plain_number(price.with_limits)} with them, and "
            f"{plain_number(price.without_limits)} without."
        )
    hint = (
        f"Confirmed: these rows alone show, at {100 * confidence:g}% confidence, that the limit "
        "holds. Broken: they show that it does not. Not settled: they show neither, as is usual "
        "for a model that runs close to its limit. On fresh rows, Broken needs enough evidence "
        f"to rule out a false alarm in {AUDITS} audits."
    )
    return _card(
        "Its limits, and whether they hold",
        table(header, rows),
        element("p.hint", hint),
        element("p", price_text),
    )


def _costs(model: ModelInfo) -> str:
    selection = model.selection
    if has_signed_costs(selection):
        sides = {
            "Each unit too low": selection.under_cost,
            "Each unit too high": selection.over_cost,
        }
        rows = [[name, _cost(1 if cost is None else cost)] for name, cost in sides.items()]
        return _card("The costs that it was given", table(["Outcome", "Cost"], rows))
    rows = [
        [f"Deciding “{decision}” for a true “{true}”", _cost(cost)]
        for true, row in selection.costs.items()
        for decision, cost in row.items()
    ]
    rows += [
        [f"Deciding “{name}”, unless stated above" if rows else f"Deciding “{name}”", _cost(cost)]
        for name, cost in action_costs(selection).items()
    ]
    if not rows:
        return ""
    rows += [["Any other mistake", "1"], ["A right decision", "0"]]
    return _card("The costs that it was given", table(["Outcome", "Cost"], rows))


def _cost(cost: Cost) -> str:
    if isinstance(cost, float | int):
        return f"{cost:g}"
    if isinstance(cost, str):
        return f"The row's “{cost}”"
    return f"{cost.times:g} × the row's “{cost.column}”" + (f" + {cost.plus:g}" * bool(cost.plus))


def _figures(model: ModelInfo, reports: dict[str, SplitReport], is_stale: bool) -> Html:
    name, last = list(reports.items())[-1]
    hint = (
        "The model was chosen on the search rows, so they flatter it. Test rows played no part"
        + (". The rows given as fresh are its own." if is_stale else ", nor do fresh rows.")
        + " Small figures are 95% intervals."
    )
    parts = [element("p.hint", hint), evidence.figures_table(model, reports)]
    if model.classes:
        parts.append(element("h3", f"Its decisions on the {name.lower()}"))
    if last.by_class:
        parts += evidence.class_tables(model, last)
    elif last.confusion:
        parts.append(evidence.confusion_table(model, last.confusion))
    return _card("How well it does", *parts)


def _groups(model: ModelInfo, rows_name: str, report: SplitReport) -> str:
    if not report.groups or (by := model.selection.by) is None:
        return ""
    return _card(
        f"By {_names(columns_of(by))}, on the {rows_name}",
        evidence.figures_table(model, {each.group: each for each in report.groups}),
        evidence.gaps_table(report),
    )


def _mixes(audited: Audit | None) -> str:
    if not (audited and audited.decision_mix):
        return ""
    return _card(
        "What has moved in the fresh rows",
        evidence.mix_table("True class", audited.class_mix) if audited.class_mix else "",
        evidence.mix_table("Decision", audited.decision_mix),
    )


def _columns(kept: KeptModel, unseen: tuple[str, LabelledRows] | None) -> Html:
    title = "Which columns matter most"
    if unseen is None:
        text = "No rows were held out to measure this on. Ask for the report with fresh rows."
        return _card(title, element("p", text))
    if (measured := permutation_importance(kept.predictor, unseen[1])) is None:
        text = "This model is too slow, and has too many columns, to measure that for a report."
        return _card(title, element("p", text))
    found, (n_rows, repeats) = measured
    times = "once" if repeats == 1 else f"{repeats} times"
    has_classes, largest = kept.info.classes is not None, max(found[0].loss, 1e-12)
    header = ["Column", "", f"Rise in {'log loss' if has_classes else 'mean absolute error'}"]
    hint = (
        f"Each column was shuffled {times} among {n_rows:,} {unseen[0]}. The more that "
        "hurts, the more the model relies on it. Columns that say the same can hide each other, "
        "and none of this shows a cause."
    )
    hint += " Log loss measures how wrong the probabilities are." * has_classes
    rest = [name for each in found[_MOST_COLUMNS:] for name in each.columns]
    return _card(
        title,
        element("p.hint", hint),
        table(
            header + ["Decisions that change"] * has_classes,
            (_importance_row(each, largest) for each in found[:_MOST_COLUMNS]),
        ),
        element("p.hint", f"These matter less: {_names(rest)}.") if rest else "",
    )


def _importance_row(found: Importance, largest: float) -> list[str]:
    bar = element("progress", value=f"{max(found.loss, 0) / largest:.3f}")
    digits = int(np.clip(2 - np.floor(np.log10(largest)), 0, 6))  # three of the largest
    margin = element("small", f"± {found.margin:,.{digits}f}")
    rise = element("span", f"{found.loss:z,.{digits}f} ", margin)
    row = [", ".join(found.columns), bar, rise]
    return row if found.changed is None else [*row, f"{found.changed:.1%}"]


def _caveats(
    model: ModelInfo, job: Job, audited: Audit | None, reading: list[str]
) -> Iterator[str]:
    yield from audited.warnings if audited else ()
    yield from model.warnings
    if not (audited or "test" in model.estimates):
        yield "Every figure here is from rows that helped to choose the model, so may be too good."
    if model.family == "scores":
        yield "It reads another model's scores. Nothing here says which columns that one reads."
    if model.selection.rule_by_group:
        yield "It decides by group, which is unlawful in some uses."
    if (by := model.selection.by) is None:
        yield "No groups were named, so nothing here says whether it treats groups alike."
    elif not model.selection.rule_by_group:
        for name in (name for name in columns_of(by) if name in model.features):
            yield f"It has one rule for all groups, but “{name}” is a column that it reads."
    if priors := model.selection.priors:
        shares = ", ".join(f"“{name}” {share:g}" for name, share in priors.items())
        yield f"Figures that mix classes assume these shares of the classes in use: {shares}."
    if model.selection.confidence is None and any(not each.is_fact for each in model.limits):
        yield "Its limits were set with no margin for chance, so new rows may well break them."
    yield from (*reading, *job.warnings, *(job.result.warnings if job.result else ()))
    yield "The figures hold only while new rows are like these. Audit it again as labels arrive."
