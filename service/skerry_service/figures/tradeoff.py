"""A front over named objectives, and the features that its members use."""

from itertools import combinations

import numpy as np

from skerry_engine.metrics import METRICS
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Split
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.evidence import figure_title
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.thinning import evenly, thin, thinning_note

MOST_POINTS = 400
MOST_PANELS = 6
MOST_FEATURES = 40
MOST_SUBSETS = 40
COMPLEXITIES = {name for name, metric in METRICS.items() if metric.task is None}


def tradeoff_figures(outcome: Outcome) -> list[Figure]:
    features = [_features(outcome)] if outcome.spec.problem.select_features else []
    return [_curves(outcome), *features]


def _axes_order(objectives: list[str]) -> list[int]:
    """Errors first, so that they go up the side and complexity goes along the bottom."""
    return sorted(range(len(objectives)), key=lambda k: objectives[k] in COMPLEXITIES)


def _curves(outcome: Outcome) -> Figure:
    result = outcome.result
    values = {split: outcome.values(split) for split in outcome.splits}
    pairs = list(combinations(_axes_order(result.objectives), 2))
    order = np.argsort(values["search"][:, pairs[0][1]], kind="stable")
    members = thin(order, np.hstack(list(values.values())).T, MOST_POINTS // len(pairs[:3]))

    traces, axes = [], []
    for panel, (y, x) in enumerate(pairs[:MOST_PANELS]):
        for split in values:
            trace = _curve(outcome, split, values[split][members][:, [x, y]], (x, y), panel)
            traces.append(trace | {"customdata": members.tolist()})
        if result.switch_back is not None:
            traces.append(_switch_back(outcome, result.switch_back, (x, y), panel))
        axes.append((_axis(outcome, x, values["search"]), _axis(outcome, y, values["search"])))

    layout = style.panels(axes, columns=3, row_height=380 if len(pairs) == 1 else 320)
    return Figure(
        name="tradeoff",
        names=_objective_names(outcome).in_full,
        title="The trade-off",
        caption=_caption(outcome, len(pairs)),
        figure=style.plot(traces, layout, thinning_note(len(members), len(order))),
    )


def _about_the_cross(outcome: Outcome, member: int) -> str:
    error = outcome.values("validation")[:, _axes_order(outcome.result.objectives)[0]]
    if error[-1] == error[member]:
        return (
            " The cross marks the best point on the validation rows. The most complex point does "
            "as well there, so they show no over-fitting."
        )
    return (
        " The cross marks the switch-back: past it, more complexity is worse on the validation "
        "rows, which is a sign of over-fitting."
    )


def _caption(outcome: Outcome, n_pairs: int) -> str:
    caption = "Each point is a model that no other beats on every objective on the search rows, "
    caption += "which it was trained on."
    if outcome.result.switch_back is not None:
        caption += _about_the_cross(outcome, outcome.result.switch_back)
    if n_pairs > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {n_pairs} pairs of objectives are shown."
    return caption


def _curve(
    outcome: Outcome, split: Split, points: np.ndarray, axes: tuple[int, int], panel: int
) -> Json:
    names = outcome.result.objectives
    x, y = (style.text(figure_title(names[k])) for k in axes)
    # Picking by eye on the test rows would use them up, so they start hidden if they can.
    is_hidden = split == "test" and "validation" in outcome.splits
    return style.split_trace(
        split,
        points[:, 0],
        points[:, 1],
        "lines+markers" if len(names) == 2 else "markers",
        visible="legendonly" if is_hidden else True,
        showlegend=panel == 0,
        meta=[names[k] for k in axes],  # for the page, to mark a choice that is not on the curve
        hovertemplate=f"Point %{{customdata}}<br>{x}: %{{x}}<br>{y}: %{{y}}<extra></extra>",
        **style.on_panel(panel),
    )


def _switch_back(outcome: Outcome, member: int, axes: tuple[int, int], panel: int) -> Json:
    x, y = outcome.values("validation")[member, list(axes)]
    return style.guide(
        [x],
        [y],
        mode="markers",
        marker={
            "symbol": "x",
            "size": 14,
            "color": style.INK,
            "line": {"color": "#fff", "width": 1},
        },
        name="Switch-back",
        legendgroup="switch-back",
        showlegend=panel == 0,
        customdata=[member],
        hoverinfo="all",
        hovertemplate="Switch-back: point %{customdata}<extra></extra>",
        **style.on_panel(panel),
    )


def _objective_names(outcome: Outcome) -> ShortNames:
    return ShortNames(map(figure_title, outcome.result.objectives), 36)


def _axis(outcome: Outcome, objective: int, values: np.ndarray) -> Json:
    result, column = outcome.result, values[:, objective]
    better = "lower" if result.directions[objective] == "min" else "higher"
    title = f"{_objective_names(outcome)[objective]} ({better} is better)"
    is_wide = column.min() > 0 and column.max() > 100 * column.min()
    scale = {"type": "log", "dtick": 1, "tickformat": ",~g"}
    metric = METRICS.get(result.objectives[objective].partition(":")[0])
    unit: Json = {"tickformat": ".2~%"} if metric and metric.is_share else {}
    if not unit and np.ptp(column) < 8 and (column % 1 == 0).all():
        unit = {"dtick": 1}  # no tree has 2.5 leaves
    return style.axis(title, **(scale if is_wide else {}) | unit)


def _features(outcome: Outcome) -> Figure:
    result = outcome.result
    by_complexity = np.argsort(outcome.values("search")[:, _axes_order(result.objectives)[-1]])
    members = evenly(by_complexity, MOST_SUBSETS).tolist()
    subsets = [set(outcome.parameters(member)["features"]) for member in members]
    uses = np.array([[name in subset for subset in subsets] for name in result.features])
    used = np.argsort(-uses.sum(axis=1), kind="stable")[: uses.any(axis=1).sum()]
    shown = used[:MOST_FEATURES]
    rows, columns = np.nonzero(uses[shown])
    short = ShortNames((result.features[feature] for feature in shown), 24)
    names = list(short)

    squares = style.guide(
        columns,
        rows,
        mode="markers",
        marker={"symbol": "square", "size": 11, "color": style.COLOUR["search"]},
        customdata=[members[column] for column in columns],
        text=[names[row] for row in rows],
        hoverinfo="all",
        hovertemplate="Point %{customdata} uses %{text}<extra></extra>",
    )
    sizes = [str(len(subset)) for subset in subsets]
    layout = {
        "xaxis": style.names_axis(sizes, "Number of columns used", range=[-0.5, len(sizes) - 0.5]),
        "yaxis": style.names_axis(names, range=style.downwards(len(names))),
        "height": 20 * len(names) + 130,
    }
    which = f" The {len(shown)} most used of {len(used)} are shown."
    return Figure(
        name="features",
        names=short.in_full,
        title="Which features each point uses",
        caption="Each column is one point, simplest first. Features that none of them uses are "
        "left out." + (which if len(shown) < len(used) else ""),
        figure=style.plot([squares], layout, thinning_note(len(members), len(by_complexity))),
    )
