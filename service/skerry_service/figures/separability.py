"""The pairwise ROC curves of a set of models, and their envelopes."""

import numpy as np

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Label
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.thinning import evenly

MOST_PAIRS = 12
MOST_MODELS = 10
MOST_CURVE_POINTS = 120

Curve = tuple[np.ndarray, np.ndarray]


def pairwise_curves(outcome: Outcome, classes: list[Label]) -> Figure:
    curves = {split: outcome.curves(split) for split in outcome.splits}
    searched = curves["search"]
    areas = [np.trapezoid(*pair.envelope[::-1]) for pair in searched]
    shown = np.argsort(areas, kind="stable")[:MOST_PAIRS]

    names = ShortNames(classes, 14)
    traces, axes = [], []
    for panel, index in enumerate(shown):
        pair = searched[index]
        traces.append(_models(list(pair.members.values()), panel))
        for split, pairs in curves.items():
            hover = "Found: %{y:.1%}<br>False alarms: %{x:.1%}<extra></extra>"
            options = {"showlegend": panel == 0, "hovertemplate": hover, **style.on_panel(panel)}
            false_alarms, found = _thinned(pairs[index].envelope)
            envelope = style.split_trace(split, false_alarms, found, "lines", **options)
            traces.append(envelope | {"name": f"Envelope, {split} rows"})
        positive, negative = names[pair.positive], names[pair.negative]
        x = style.share_axis(f"“{negative}” taken for it", dtick=0.5)
        axes.append((x, style.share_axis(f"“{positive}” found", dtick=0.5)))

    which = f" The {len(shown)} hardest of {len(searched)} ordered pairs are shown."
    return Figure(
        name="curves",
        names=names.in_full,
        title="How well each pair of classes can be told apart",
        caption="Grey curves are single models on the search rows, and an envelope is the best of "
        "them at every point. M is the mean area under the envelopes: 1 is perfect and 0.5 is "
        "guessing." + (which if len(shown) < len(searched) else ""),
        figure=style.plot(
            traces,
            style.small_panels(axes),
            _note([list(searched[index].members.values()) for index in shown]),
        ),
    )


def _thinned(curve: Curve) -> np.ndarray:
    return np.array(curve)[:, evenly(np.arange(len(curve[0])), MOST_CURVE_POINTS)]


def _models(curves: list[Curve], panel: int) -> Json:
    """One trace for all, parted by gaps: the best, the worst and some between."""
    by_area = np.argsort([np.trapezoid(*curve[::-1]) for curve in curves])
    gap = np.full((2, 1), np.nan)
    parts = [part for k in evenly(by_area, MOST_MODELS) for part in (_thinned(curves[k]), gap)]
    legend = {"name": "Single models", "legendgroup": "models", "showlegend": panel == 0}
    false_alarms, found = np.hstack([gap, *parts])
    return style.guide(false_alarms, found, **legend, **style.on_panel(panel))


def _note(panels: list[list[Curve]]) -> str:
    if any(len(curves) > MOST_MODELS for curves in panels):
        return f"Thinned to {MOST_MODELS} models a pair, extremes kept"
    is_thinned = any(len(x) > MOST_CURVE_POINTS for curves in panels for x, _ in curves)
    return f"Curves thinned to {MOST_CURVE_POINTS} points, ends kept" if is_thinned else ""
