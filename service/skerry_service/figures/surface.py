"""A front of three or more classes, seen three ways."""

from itertools import combinations

import numpy as np

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Label, Split
from skerry_schema.figures import Figure
from skerry_service.figures import style
from skerry_service.figures.names import ShortNames
from skerry_service.figures.style import Json
from skerry_service.figures.thinning import evenly, lower_left, thin, thinning_note

MOST_PAIRS = 9
MOST_MISTAKES = 20
MOST_EDGE_POINTS = 30
MOST_CLOUD_POINTS = 50
MOST_LINES = 120
BINS = 40
CHUNK = 2048


class Surface:
    """What the figures share. The rates of a whole front are never held: they can be gigabytes."""

    def __init__(self, outcome: Outcome, classes: list[Label]) -> None:
        self.outcome, self.classes = outcome, classes
        self.layout = CellLayout(len(classes))
        self.mistakes = self.layout.pairs
        self.errors: dict[Split, np.ndarray] = {}  # (classes, members): all mistakes of a class
        self.distance: dict[Split, np.ndarray] = {}
        for split in outcome.splits:
            self.errors[split], self.distance[split] = self._totals(split)
        self.best_first = np.argsort(self.distance["search"])
        best_tenth = self.best_first[: len(self.best_first) // 10 + 1]
        # How common each mistake is among the good members.
        self.typical = self.rates("search", evenly(best_tenth, 2000)).mean(axis=0)

    def rates(self, split: Split, members: slice | np.ndarray) -> np.ndarray:
        return self.outcome.problem.values(self.outcome.points(split)[members], split)

    def sums(self, split: Split, cells: np.ndarray) -> np.ndarray:
        """For each row of `cells`, which marks some mistakes, every member's count of them."""
        counts = self.outcome.points(split)
        return np.hstack([cells @ counts[i : i + CHUNK].T for i in range(0, len(counts), CHUNK)])

    def _totals(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.classes)
        of_class = self.layout.repeat(np.eye(count, dtype=np.float32))
        sizes = self.outcome.problem.targets[split].classes.sizes[:, None]
        errors = self.sums(split, of_class) / np.where(sizes, sizes, np.nan).astype(np.float32)
        return errors, errors.sum(axis=0, dtype=float) / (count - 1) - 1


def surface_figures(outcome: Outcome, classes: list[Label]) -> list[Figure]:
    surface = Surface(outcome, classes)
    return [_pairs(surface), _parallel(surface), _distance(surface)]


def _pairs(surface: Surface) -> Figure:
    typical = dict(zip(surface.mistakes, surface.typical, strict=True))
    pairs = list(combinations(range(len(surface.classes)), 2))
    shown = sorted(pairs, key=lambda pair: -typical[pair] - typical[pair[::-1]])[:MOST_PAIRS]
    names = ShortNames(surface.classes, 22)
    traces, axes, drawn = [], [], []
    for panel, (a, b) in enumerate(shown):
        errors = surface.errors["search"][[a, b]]
        cloud = thin(surface.best_first, errors, MOST_CLOUD_POINTS)
        edge = evenly(lower_left(*errors), MOST_EDGE_POINTS)
        drawn += [cloud, edge]
        traces += _pair_traces(surface, (a, b), cloud, edge, panel)
        x, y = (f"“{names[k]}” found" for k in (a, b))
        axes.append((style.share_axis(x, dtick=0.5), style.share_axis(y, dtick=0.5)))

    which = f"The {len(shown)} most confused of {len(pairs)} pairs are shown. "
    note = thinning_note(len(np.unique(np.concatenate(drawn))), len(surface.best_first))
    return Figure(
        name="pairs",
        names=names.in_full,
        title="One class against another",
        caption="Finding more of one class means finding less of another. The line is the "
        "best that the front offers for that pair, and the top right corner is perfect. Its points "
        "are scored on held-out rows too: where those fall short of it, it is over-fitted. "
        + (which if len(shown) < len(pairs) else "")
        + "Grey dots are other points of the front.",
        figure=style.plot(traces, style.small_panels(axes), note),
    )


def _pair_traces(
    surface: Surface, pair: tuple[int, int], cloud: np.ndarray, edge: np.ndarray, panel: int
) -> list[Json]:
    x, y = 1 - surface.errors["search"][:, cloud][list(pair)]
    dots = {"mode": "markers", "marker": {"color": style.FAINT, "size": 3}}
    traces = [style.guide(x, y, **dots, **style.on_panel(panel))]
    names = ShortNames(surface.classes, 60)
    a, b = (names[k] for k in pair)
    for split, errors in surface.errors.items():
        x, y = 1 - errors[:, edge][list(pair)]
        trace = style.split_trace(
            split,
            x,
            y,
            "lines+markers" if split == "search" else "markers",
            customdata=edge.tolist(),
            showlegend=panel == 0,
            hovertemplate=f"Point %{{customdata}}<br>{a}: %{{x:.1%}} found<br>"
            f"{b}: %{{y:.1%}} found<extra></extra>",
            **style.on_panel(panel),
        )
        trace["marker"]["size"] = 4 if split == "search" else 5.5
        traces.append(trace)
    return traces


def _parallel(surface: Surface) -> Figure:
    shown = np.argsort(-surface.typical, kind="stable")[:MOST_MISTAKES]
    extremes = surface.sums("search", np.eye(len(surface.mistakes), dtype=np.float32)[shown])
    members = thin(surface.best_first, extremes, MOST_LINES)
    classes = ShortNames(surface.classes, 16)
    names = [" → ".join(classes[k] for k in surface.mistakes[mistake]) for mistake in shown]
    traces, axes = [], []
    for panel, split in enumerate(surface.outcome.splits):
        traces += _parallel_traces(split, surface.rates(split, members)[:, shown], names, panel)
        rows = style.names_axis(names, range=style.downwards(len(names)), showticklabels=not panel)
        axes.append((style.share_axis(f"Rate on the {split} rows"), rows))

    layout = style.panels(axes, columns=3, row_height=24 * len(names) + 110)
    layout["grid"]["xgap"] = 0.1
    layout["showlegend"] = True
    which = f" The {len(shown)} commonest of {len(surface.mistakes)} mistakes are shown."
    return Figure(
        name="parallel",
        names=classes.in_full,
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
        **style.on_panel(panel),
    )
    best = style.guide(
        rates[0],
        rows,
        mode="lines+markers",
        line={"color": style.INK, "width": 2},
        name="The point farthest from guessing",
        legendgroup="best",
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
