"""The server's charts as plotly figures."""

import html
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def titled(answer: dict[str, Any]) -> "Figure":
    from plotly.graph_objects import Figure

    title = {
        "text": html.escape(answer["title"], quote=False),
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 20},
    }
    return Figure(answer["figure"]).update_layout(title=title, margin_t=80)
