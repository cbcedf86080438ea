"""A two-class front as a ROC curve."""

import numpy as np

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Label, Split
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.thinning import thin, thinning_note

MOST_POINTS = 600


def roc_curve(outcome: Outcome, classes: list[Label]) -> Figure:
    rates = {split: outcome.values(split) for split in outcome.splits}
    order = np.argsort(rates["search"][:, 0])
    on_hull = outcome.front_table("search")["on_hull"].to_numpy()
    extremes = [column for values in rates.values() for column in values.T]
    hull = order[on_hull[order]]
    members = np.union1d(thin(order, extremes, MOST_POINTS), hull)

    traces = []
    for panel, (split, values) in enumerate(rates.items()):
        traces += [
            style.guide([0, 1], [0, 1], **style.on_panel(panel)),
            _hull(rates["search"][hull], panel),
            _points(split, values, members, panel),
        ]
    names = ShortNames(classes, 20)
    negative, positive = names[0], names[1]
    axes = (
        style.share_axis(f"“{negative}” taken for “{positive}”"),
        style.share_axis(f"“{positive}” found"),
    )
    layout = style.panels([axes] * len(rates), columns=3, row_height=380)
    return Figure(
        name="roc",
        names=names.in_full,
        title="ROC curve",
        caption="Each point is one way to decide. The top left corner is perfect and the diagonal "
        "is guessing. The black line is the convex hull on the search rows: test points that fall "
        "well under it show over-fitting.",
        figure=style.plot(traces, layout, thinning_note(len(members), len(order))),
    )


def _hull(rates: np.ndarray, panel: int) -> Json:
    return style.guide(
        [0, *rates[:, 0], 1],
        [0, *(1 - rates[:, 1]), 1],
        name="Convex hull",
        legendgroup="hull",
        showlegend=panel == 0,
        line={"color": style.INK, "width": 1.5},
        **style.on_panel(panel),
    )


def _points(split: Split, rates: np.ndarray, members: np.ndarray, panel: int) -> Json:
    return style.split_trace(
        split,
        rates[members, 0],
        1 - rates[members, 1],
        "markers",
        customdata=members.tolist(),
        opacity=0.8,
        hovertemplate="Point %{customdata}<br>Found: %{y:.1%}<br>False alarms: %{x:.1%}"
        "<extra></extra>",
        **style.on_panel(panel),
    )
