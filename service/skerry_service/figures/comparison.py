"""Families side by side: their measure with intervals, and the δ matrix."""

import math

from skerry_schema.base import Estimate
from skerry_schema.comparisons import Comparison, ComparisonTable
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.wording import MEANING, SMALL, number


def comparison_figures(comparison: Comparison, dataset_names: dict[str, str]) -> list[Figure]:
    groups = by_dataset(comparison)
    figures = []
    for position, (dataset, tables) in enumerate(groups.items(), start=1):
        for figure in dataset_figures(tables):
            if len(groups) > 1:
                figure.title += f": {dataset_names[dataset]}"
            if position > 1:
                figure.name += f"-{position}"
            figures.append(figure)
    return figures


def by_dataset(comparison: Comparison) -> dict[str, list[ComparisonTable]]:
    groups: dict[str, list[ComparisonTable]] = {}
    for table in comparison.tables:
        groups.setdefault(table.dataset, []).append(table)
    return groups


def dataset_figures(tables: list[ComparisonTable]) -> list[Figure]:
    """The first table, that of the test rows if there are any, sets the order."""
    first = tables[0]
    return [_scores(tables), *([_delta(first, first.delta)] if first.delta else [])]


def _scores(tables: list[ComparisonTable]) -> Figure:
    ranking, measure = tables[0].ranking, tables[0].measure
    values = [estimate for table in tables for estimate in table.values]
    logs = [estimate.log10 for estimate in values if estimate.log10 is not None]
    in_logs = bool(logs) and max(logs) < math.log10(SMALL)
    traces = [
        _intervals(table, ranking, 0.26 * (position - (len(tables) - 1) / 2), in_logs)
        for position, table in enumerate(tables)
    ]
    labels = ShortNames(ranking, 24)
    names = list(labels)
    title = f"log₁₀ {measure}" if in_logs else measure
    layout = {
        "xaxis": style.axis(f"{title} (higher is better)"),
        "yaxis": style.names_axis(names, range=style.downwards(len(names)), showgrid=False),
        "height": 52 * len(names) + 110,
        "showlegend": True,
    }
    return Figure(
        name="scores",
        names=labels.in_full,
        title=f"{measure[0].upper()}{measure[1:]} of each family",
        caption=f"{MEANING[measure]} Bars are 95% intervals.",
        figure=style.plot(traces, layout),
    )


def _intervals(table: ComparisonTable, ranking: list[str], shift: float, in_logs: bool) -> Json:
    by_label = {
        entry.label: value for entry, value in zip(table.entries, table.values, strict=True)
    }
    estimates = [by_label[label] for label in ranking]
    middle, low, high = zip(*(_position(estimate, in_logs) for estimate in estimates), strict=True)
    bars = {
        "array": style.numbers([top - at for top, at in zip(high, middle, strict=True)]),
        "arrayminus": style.numbers([at - end for end, at in zip(low, middle, strict=True)]),
        "color": style.COLOUR[table.split],
    }
    trace = style.split_trace(
        table.split,
        middle,
        [row + shift for row in range(len(ranking))],
        "markers",
        error_x=bars,
        text=[number(estimate) for estimate in estimates],
        hovertemplate=f"{table.measure} = %{{text}}<extra></extra>",
    )
    trace["marker"]["size"] = 10
    return trace


def _position(estimate: Estimate, in_logs: bool) -> list[float]:
    """The value, low and high on the axis; NaN where there is none to draw."""
    if not in_logs:
        return [math.nan if x is None else x for x in (estimate.value, estimate.low, estimate.high)]
    ends = [math.log10(x) if x and x > 0 else math.nan for x in (estimate.low, estimate.high)]
    return [math.nan if estimate.log10 is None else estimate.log10, *ends]


def _delta(table: ComparisonTable, delta: list[list[Estimate]]) -> Figure:
    labels = [entry.label for entry in table.entries]
    order = [labels.index(label) for label in table.ranking]
    short = ShortNames(table.ranking, 18)
    names = list(short)
    cells = {
        "type": "heatmap",
        "z": [[None if i == j else delta[i][j].value for j in order] for i in order],
        "text": [["" if i == j else number(delta[i][j]) for j in order] for i in order],
        "texttemplate": "%{text}",
        "textfont": {"color": style.INK},
        "hoverinfo": "skip",
        "colorscale": style.BLUES,
        "showscale": False,
        "zmin": 0,
        "xgap": 3,
        "ygap": 3,
    }
    plain = {"showgrid": False, "fixedrange": True}
    layout = {
        "xaxis": style.names_axis(names, "…and this one cannot", **plain),
        "yaxis": style.names_axis(
            names, "This one can…", range=style.downwards(len(names)), **plain
        ),
        "height": 46 * len(names) + 130,
    }
    return Figure(
        name="delta",
        names=short.in_full,
        title=f"What one family can do that another cannot (δ, {table.split} rows)",
        caption=MEANING["δ"],
        figure=style.plot([cells], layout),
    )
