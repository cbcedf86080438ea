"""Charts as plotly figures."""

import html
from typing import TYPE_CHECKING, Any

from skerry._errors import InvalidInput
from skerry._packages import needs_packages
from skerry_schema.margins import Sides
from skerry_schema.selections import RuleReport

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


def sides_figure(report: RuleReport) -> "Figure":
    """The front of `mean_under` against `mean_over`, with a ring at the report's own margin."""
    if not report.sides:
        detail = (
            "Only a regression with a margin has this front. Choose with `under_cost` and "
            "`over_cost`, or with a limit such as 'under_share'."
        )
        raise InvalidInput("unsupported_combination", detail)

    def trace(points: list[Sides], **style: Any) -> dict[str, Any]:
        return style | {
            "x": [each.mean_under for each in points],
            "y": [each.mean_over for each in points],
            "text": [f"{each.under_share:.1%} of rows too low" for each in points],
        }

    ring, own = {"symbol": "circle-open", "size": 18}, [p for p in report.sides if p.chosen]
    data = [
        trace(report.sides, mode="lines+markers", name="Search rows"),
        trace(own, mode="markers", marker=ring, name="This margin"),
    ]
    layout = {"xaxis": {"title": "mean_under"}, "yaxis": {"title": "mean_over"}}
    return titled({"title": "Too low against too high", "figure": {"data": data, "layout": layout}})
