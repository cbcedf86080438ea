"""The server's charts as plotly figures."""

import html
from typing import TYPE_CHECKING, Any

from skerry._packages import needs_packages

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@needs_packages("A figure, unlike `report`,")
def titled(answer: dict[str, Any]) -> "Figure":
    from plotly.graph_objects import Figure

    title = {
        "text": html.escape(answer["title"], quote=False),
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 20},
    }
    return Figure(answer["figure"]).update_layout(title=title, margin_t=80)
