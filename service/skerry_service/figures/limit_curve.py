"""The aim of a selection as one of its limits moves."""

import numpy as np

from skerry_schema.figures import Figure
from skerry_schema.selections import Limit, LimitCurve
from skerry_service.figures import style
from skerry_service.figures.evidence import figure_title, limited_title


def limit_curve_figure(curve: LimitCurve, limit: Limit) -> Figure:
    at = [point.at for point in curve.points]
    values = np.array([point.value for point in curve.points], float)
    hover = "Limit %{x}<br>%{y}<extra></extra>"
    traces = [style.split_trace("search", at, values, "lines+markers", hovertemplate=hover)]
    if curve.without_limits is not None:
        level = [curve.without_limits] * 2
        traces.append(style.guide([at[0], at[-1]], level, name="With no limits", showlegend=True))
    if curve.at in at:
        ring = {"symbol": "circle-open", "size": 18, "color": style.INK, "line": {"width": 2}}
        own = [curve.at], [values[at.index(curve.at)]]
        traces.append(
            style.guide(*own, mode="markers", marker=ring, name="Your limit", showlegend=True)
        )
    side = {"min": "at least", "max": "at most", "max_gap": "a gap of at most"}[curve.side]
    layout = {
        "xaxis": style.axis(f"{style.text(limited_title(limit), 70)}: {side}"),
        "yaxis": style.axis(style.text(figure_title(curve.aim))),
    }
    unmet = np.count_nonzero(np.isnan(values))
    note = f"Nothing meets {unmet} of the {len(at)} limits tried" if unmet else ""
    return Figure(
        name="limit_curve",
        title="The price of a limit",
        caption=f"Each point is a choice on the search rows, with the other limits in force. "
        f"{'Lower' if curve.direction == 'min' else 'Higher'} is better. Where the line is steep, "
        "a slightly looser limit buys much.",
        figure=style.plot(traces, layout, note),
    )
