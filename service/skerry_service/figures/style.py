"""What all figures share: colours, safe text, axes and grids of panels.

Only SVG traces are used, and no markup but `<br>`: WebGL traces need `eval`, and bold text needs
inline styles, both of which the page's content security policy forbids.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skerry_schema.base import Label, Split, text_of

Json = dict[str, Any]

INK, MUTED, FAINT, GRID = "#17242e", "#566673", "#b4c0c9", "#e8edf0"
# Okabe and Ito's colours, each backed by a marker and a dash of its own.
COLOUR: dict[Split, str] = {"search": "#0072b2", "validation": "#009e73", "test": "#d55e00"}
SYMBOL: dict[Split, str] = {"search": "circle", "validation": "square", "test": "diamond"}
DASH: dict[Split, str] = {"search": "solid", "validation": "dot", "test": "dash"}
BLUES = [[0, "#f4f8fb"], [1, "#62aedb"]]
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"

_SPECIAL = str.maketrans({sign: f"&#{ord(sign)};" for sign in "&<>%$"})


def shortened(name: str, most: int) -> str:
    """Names that share a long start usually differ at the end, so the middle goes."""
    tail = most // 3
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def escaped(plain: str) -> str:
    """Plotly would read tags, `%{templates}` and `$TeX$` in users' text."""
    return plain.translate(_SPECIAL)


def text(value: Label, most: int = 60) -> str:
    """One name for plotly. Names that must be told apart go through `ShortNames`."""
    return escaped(shortened(" ".join(text_of(value).split()), most))


def numbers(values: ArrayLike) -> list[float | None]:
    """Five significant digits, with null for a gap."""
    flat = np.asarray(values, dtype=float).ravel().tolist()
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in flat]


def rows_name(split: Split) -> str:
    return f"{split.capitalize()} rows"


def axis(title: str = "", **options: Any) -> Json:
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 12, "color": MUTED}},
        "tickfont": {"size": 11, "color": MUTED},
        "gridcolor": GRID,
        "ticklabelstandoff": 4,
        "zeroline": False,
        "automargin": True,
        **options,
    }


def share_axis(title: str = "", **options: Any) -> Json:
    return axis(title, **{"range": [-0.03, 1.03], "tickformat": ".0%", "dtick": 0.25, **options})


def names_axis(names: list[str], title: str = "", **options: Any) -> Json:
    """Names at 0, 1, 2, …: a category axis would merge two names that are shortened alike."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return axis(title, **ticks, **{"tickfont": {"size": 12, "color": INK}, **options})


def downwards(count: int) -> list[float]:
    """The range of an axis that lists `count` names from the top."""
    return [count - 0.5, -0.5]


def on_panel(index: int) -> Json:
    suffix = str(index + 1) if index else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def panels(axes: list[tuple[Json, Json]], columns: int, row_height: int) -> Json:
    """A layout with a panel for each pair of axes. The page reflows it on a narrow screen."""
    columns = min(columns, len(axes))
    rows = math.ceil(len(axes) / columns)
    grid = {"rows": rows, "columns": columns, "pattern": "independent"}
    gaps = {"xgap": 0.1 * columns - 0.04, "ygap": 75 / row_height}
    layout: Json = {"grid": grid | gaps, "height": rows * row_height + 60}
    for index, (x, y) in enumerate(axes):
        suffix = on_panel(index)["xaxis"][1:]
        layout |= {f"xaxis{suffix}": x, f"yaxis{suffix}": y}
    return layout


def small_panels(axes: list[tuple[Json, Json]]) -> Json:
    """Many panels of shares. Their margins are fixed, since measuring them doubles the drawing."""
    fixed = {"automargin": False}
    layout = panels([(x | fixed, y | fixed) for x, y in axes], columns=3, row_height=270)
    return layout | {"margin": {"l": 68}}


def split_trace(split: Split, x: ArrayLike, y: ArrayLike, mode: str, **options: Any) -> Json:
    """A scatter trace in the colour, marker and dash of a split."""
    return {
        "type": "scatter",
        "x": numbers(x),
        "y": numbers(y),
        "mode": mode,
        "name": rows_name(split),
        "legendgroup": split,
        "line": {"color": COLOUR[split], "dash": DASH[split], "width": 2},
        "marker": {"color": COLOUR[split], "symbol": SYMBOL[split], "size": 7},
        **options,
    }


def guide(x: ArrayLike, y: ArrayLike, **options: Any) -> Json:
    """A thin grey line to read the others against."""
    line = {"color": FAINT, "width": 1}
    quiet = {"mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "x": numbers(x), "y": numbers(y), **quiet, **options}


def plot(traces: list[Json], layout: Json, note: str = "") -> Json:
    """Plotly's JSON. The note goes under the plot, so it stays with a saved or pasted copy."""
    base: Json = {
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "margin": {"l": 8, "r": 12, "t": 28, "b": 72 if note else 48},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#fff", "bordercolor": FAINT, "font": {"color": INK}},
        "height": 400,
    }
    layout = base | layout | {"margin": base["margin"] | layout.get("margin", {})}
    if note:
        corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "yshift": -50}
        anchor = {"xanchor": "right", "yanchor": "top", "showarrow": False}
        footnote = {"text": note, "font": {"size": 11, "color": MUTED}, **corner, **anchor}
        layout["annotations"] = [*layout.get("annotations", []), footnote]
    return {"data": traces, "layout": layout}
