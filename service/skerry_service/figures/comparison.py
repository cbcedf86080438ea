"""Families side by side: their ranks, their measure with intervals, and the δ matrix."""

import math

import numpy as np

from skerry_schema.base import Estimate
from skerry_schema.comparisons import Comparison, ComparisonTable, by_dataset, ranked_labels
from skerry_schema.figures import Figure
from skerry_schema.words import MEANING
from skerry_service.figures import style
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.wording import SMALL, number


def comparison_figures(comparison: Comparison) -> list[Figure]:
    sections, figures = by_dataset(comparison.tables), overall_figures(comparison)
    for position, tables in enumerate(sections, start=1):
        for figure in dataset_figures(tables):
            if len(sections) > 1:
                figure.title += f": {tables[0].dataset_name}"
            if position > 1:
                figure.name += f"-{position}"
            figures.append(figure)
    return figures


def overall_figures(comparison: Comparison) -> list[Figure]:
    """Each family's mean rank among its ranks on the data sets, if there are several."""
    if (overall := comparison.overall) is None:
        return []
    names = {table.dataset: table.dataset_name or "" for table in reversed(comparison.tables)}
    entries, colour = overall.entries, style.COLOUR[overall.split]
    offsets = np.linspace(-0.25, 0.25, len(overall.datasets))  # so that equal ranks stay apart
    each = style.split_trace(
        overall.split,
        [entry.ranks for entry in entries],
        np.arange(len(entries))[:, None] + offsets,
        "markers",
        name="One data set",
        legendgroup="each",
        marker={"color": style.MUTED, "symbol": "circle-open", "size": 7},
        text=[style.text(names[id]) for id in overall.datasets] * len(entries),
        hovertemplate="%{text}: rank %{x}<extra></extra>",
    )
    means = style.split_trace(
        overall.split,
        [entry.mean_rank for entry in entries],
        range(len(entries)),
        "markers",
        name="Mean rank",
        marker={"color": colour, "symbol": style.SYMBOL[overall.split], "size": 13},
        text=[f"wins {entry.wins} of {len(overall.datasets)}" for entry in entries],
        hovertemplate="Mean rank %{x:.2f}, %{text}<extra></extra>",
    )
    labels = ShortNames([entry.label for entry in entries], 24)
    layout = _family_rows(list(labels))
    layout["xaxis"] = style.axis(f"Rank by {overall.measure} (1 is best)", dtick=1)
    return [
        Figure(
            name="overall",
            names=labels.in_full,
            title="Each family's rank across the data sets",
            caption=overall.verdict,
            figure=style.plot([each, means], layout),
        )
    ]


def _family_rows(names: list[str]) -> Json:
    return {
        "yaxis": style.names_axis(names, range=style.downwards(len(names)), showgrid=False),
        "height": 52 * len(names) + 110,
        "showlegend": True,
    }


def _meaning_of_bars(tables: list[ComparisonTable]) -> str:
    sentences = {
        "rows": "Bars on the {} rows are 95% intervals over the choice of those rows.",
        "monte_carlo": "Bars on the {} rows cover only the error of estimating G.",
        "nothing": "The figures on the {} rows have no intervals.",
    }
    return " ".join(
        sentence.format(" and ".join(splits))
        for covers, sentence in sentences.items()
        if (splits := [table.split for table in tables if table.values[0].covers == covers])
    )


def dataset_figures(tables: list[ComparisonTable]) -> list[Figure]:
    """The first table, that of the test rows if there are any, sets the order."""
    first = tables[0]
    return [_scores(tables), *([_delta(first, first.delta)] if first.delta else [])]


def _scores(tables: list[ComparisonTable]) -> Figure:
    ranking, measure = ranked_labels(tables), tables[0].measure
    values = [estimate for table in tables for estimate in table.values]
    logs = [estimate.log10 for estimate in values if estimate.log10 is not None]
    in_logs = bool(logs) and max(logs) < math.log10(SMALL)
    traces = [
        _intervals(table, ranking, 0.26 * (position - (len(tables) - 1) / 2), in_logs)
        for position, table in enumerate(tables)
    ]
    labels = ShortNames(ranking, 24)
    title = f"log₁₀ {measure}" if in_logs else measure
    layout = _family_rows(list(labels)) | {"xaxis": style.axis(f"{title} (higher is better)")}
    return Figure(
        name="scores",
        names=labels.in_full,
        title=f"{measure[0].upper()}{measure[1:]} of each family",
        caption=f"{MEANING[measure]} {_meaning_of_bars(tables)}",
        figure=style.plot(traces, layout),
    )


def _intervals(table: ComparisonTable, ranking: list[str], shift: float, in_logs: bool) -> Json:
    by_label = {
        entry.label: value for entry, value in zip(table.entries, table.values, strict=True)
    }
    estimates = [by_label.get(label, Estimate.exact(None)) for label in ranking]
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
