"""A front of three or more classes, seen three ways."""

from itertools import combinations

import numpy as np

from skerry_engine.outcome import Outcome
from skerry_schema.base import Label, Split
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.style import Json
from skerry_service.figures.thinning import evenly, lower_left, thin, thinning_note

MOST_PAIRS = 12
MOST_MISTAKES = 20
MOST_EDGE_POINTS = 40
MOST_CLOUD_POINTS = 80
MOST_LINES = 120
BINS = 50


class Surface:
    """The rates of every member on every split, and what the figures share of them."""

    def __init__(self, outcome: Outcome, classes: list[Label]) -> None:
        self.classes = classes
        count = len(classes)
        self.mistakes = [(t, p) for t in range(count) for p in range(count) if t != p]
        self.rates = {split: outcome.values(split) for split in outcome.splits}
        # (classes, members): the share of each class that goes to any other.
        self.errors = {
            split: np.einsum("mcp->cm", rates.reshape(-1, count, count - 1), order="C")
            for split, rates in self.rates.items()
        }
        self.distance = {
            split: errors.sum(axis=0) / (count - 1) - 1 for split, errors in self.errors.items()
        }
        self.best_first = np.argsort(self.distance["search"])
        best_tenth = self.best_first[: len(self.best_first) // 10 + 1]
        # How common each mistake is among the good members.
        self.typical = self.rates["search"][evenly(best_tenth, 2000)].mean(axis=0)

    def figures(self) -> list[Figure]:
        return [_pairs(self), _parallel(self), _distance(self)]


def _pairs(surface: Surface) -> Figure:
    typical = dict(zip(surface.mistakes, surface.typical, strict=True))
    pairs = list(combinations(range(len(surface.classes)), 2))
    shown = sorted(pairs, key=lambda pair: -typical[pair] - typical[pair[::-1]])[:MOST_PAIRS]
    cloud = evenly(surface.best_first, MOST_CLOUD_POINTS)
    traces, axes, drawn = [], [], [cloud]
    for panel, (a, b) in enumerate(shown):
        edge = lower_left(surface.errors["search"][a], surface.errors["search"][b])
        edge = evenly(edge, MOST_EDGE_POINTS)
        drawn.append(edge)
        traces += _pair_traces(surface, (a, b), cloud, edge, panel)
        x, y = (f"“{style.text(surface.classes[k], 22)}” found" for k in (a, b))
        axes.append((style.share_axis(x, dtick=0.5), style.share_axis(y, dtick=0.5)))

    which = f"The {len(shown)} most confused of {len(pairs)} pairs are shown. "
    note = thinning_note(len(np.unique(np.concatenate(drawn))), len(surface.best_first))
    return Figure(
        name="pairs",
        title="One class against another",
        caption="Finding more of one class means finding less of another. The solid line is the "
        "best that the front offers for that pair, and the top right corner is perfect. The same "
        "points are scored on every split, so a gap between the lines shows over-fitting. "
        + (which if len(shown) < len(pairs) else "")
        + "Grey dots are other points of the front.",
        figure=style.plot(traces, style.panels(axes, columns=3, row_height=270), note),
    )


def _pair_traces(
    surface: Surface, pair: tuple[int, int], cloud: np.ndarray, edge: np.ndarray, panel: int
) -> list[Json]:
    x, y = 1 - surface.errors["search"][np.ix_(pair, cloud)]
    dots = {"mode": "markers", "marker": {"color": style.FAINT, "size": 3}}
    traces = [style.guide(x, y, **dots, **style.on_panel(panel))]
    a, b = (style.text(surface.classes[k]) for k in pair)
    for split, errors in surface.errors.items():
        x, y = 1 - errors[np.ix_(pair, edge)]
        trace = style.split_trace(
            split,
            x,
            y,
            "lines+markers",
            customdata=edge.tolist(),
            showlegend=panel == 0,
            hovertemplate=f"Point %{{customdata}}<br>{a}: %{{x:.1%}} found<br>"
            f"{b}: %{{y:.1%}} found<extra></extra>",
            **style.on_panel(panel),
        )
        trace["marker"]["size"] = 4
        traces.append(trace)
    return traces


def _parallel(surface: Surface) -> Figure:
    shown = np.argsort(-surface.typical, kind="stable")[:MOST_MISTAKES]
    extremes = np.take(surface.rates["search"], shown, axis=1).T
    members = thin(surface.best_first, extremes, MOST_LINES)
    names = [
        " → ".join(style.text(surface.classes[k], 14) for k in surface.mistakes[mistake])
        for mistake in shown
    ]
    traces, axes = [], []
    for panel, (split, rates) in enumerate(surface.rates.items()):
        traces += _parallel_traces(split, rates[np.ix_(members, shown)], names, panel)
        rows = style.names_axis(names, range=style.downwards(len(names)), showticklabels=not panel)
        axes.append((style.share_axis(f"Rate on the {split} rows"), rows))

    layout = style.panels(axes, columns=3, row_height=24 * len(names) + 110)
    layout["grid"]["xgap"] = 0.08
    which = f" The {len(shown)} commonest of {len(surface.mistakes)} mistakes are shown."
    return Figure(
        name="parallel",
        title="Every mistake at once",
        caption="Each row is one mistake, as true class → predicted class, and each line is one "
        "point of the front. Further left is better; where lines cross, one mistake is traded for "
        "another." + (which if len(shown) < len(surface.mistakes) else ""),
        figure=style.plot(traces, layout, thinning_note(len(members), len(surface.best_first))),
    )


def _parallel_traces(split: Split, rates: np.ndarray, names: list[str], panel: int) -> list[Json]:
    """Members arrive best first. All but the best share one trace, parted by gaps."""
    rows = np.arange(len(names))
    parted = np.column_stack([rates, np.full(len(rates), np.nan)])
    others = style.guide(
        parted,
        np.tile(np.append(rows, np.nan), len(rates)),
        line={"color": style.COLOUR[split], "width": 0.7},
        opacity=0.35,
        name=style.rows_name(split),
        showlegend=True,
        **style.on_panel(panel),
    )
    best = style.guide(
        rates[0],
        rows,
        mode="lines+markers",
        line={"color": style.INK, "width": 2},
        name="Best-balanced point",
        legendgroup="best",
        legendrank=1001,
        showlegend=panel == 0,
        text=names,
        hoverinfo="all",
        hovertemplate="%{text}: %{x:.1%}<extra></extra>",
        **style.on_panel(panel),
    )
    return [others, best]


def _distance(surface: Surface) -> Figure:
    worst = np.nanmax(np.concatenate([[0], *surface.distance.values()]))
    edges = np.linspace(-1, worst, BINS + 1)
    traces = []
    for split, distance in surface.distance.items():
        counts, _ = np.histogram(distance[~np.isnan(distance)].clip(-1), edges)
        trace = style.split_trace(
            split,
            edges,
            np.append(counts, counts[-1]),
            "lines",
            fill="tozeroy",
            fillcolor=f"{style.COLOUR[split]}26",
            hovertemplate="%{y:,} points from %{x:.2f}<extra></extra>",
        )
        trace["line"]["shape"] = "hv"
        traces.append(trace)
    ticks = {
        "tickvals": [-1, -0.75, -0.5, -0.25, 0],
        "ticktext": ["−1<br>perfect", "−0.75", "−0.5", "−0.25", "0<br>guessing"],
    }
    layout = {
        "xaxis": style.axis("Signed distance", range=[-1.03, worst + 0.05], **ticks),
        "yaxis": style.axis("Points", rangemode="tozero"),
        "height": 320,
    }
    return Figure(
        name="distance",
        title="Distance from guessing",
        caption="How far each point of the front lies from the random-allocation simplex, the "
        "rates that guessing gives. Every point is counted. Test rows that lie to the right of "
        "the search rows show over-fitting.",
        figure=style.plot(traces, layout),
    )
