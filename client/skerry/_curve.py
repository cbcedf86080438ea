"""The price of a limit, as a curve."""

from typing import TYPE_CHECKING, Any

from skerry._api import Api
from skerry._plots import titled
from skerry._text import number, printable, table
from skerry_schema import selections

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class LimitCurve(selections.LimitCurve):
    """A selection's aim on the search rows, as one of its limits moves."""

    @classmethod
    def _fetch(cls, api: Api, route: str, request: dict[str, Any], **query: Any) -> "LimitCurve":
        return cls.model_validate(api.post(route, request, **query))

    def plot(self) -> "Figure":
        """As a plotly figure."""
        assert self.chart is not None
        return titled(self.chart.model_dump())

    def __repr__(self) -> str:
        return f"<LimitCurve of {self.aim} at {len(self.points)} limits>"

    def __str__(self) -> str:
        side = "at least" if self.side == "min" else "at most"
        rows = [
            [
                f"{point.at:g}",
                "cannot be met" if point.value is None else number(point.value),
                "your limit" if point.at == self.at else "",
            ]
            for point in self.points
        ]
        rows.append(["no limits", number(self.without_limits), ""])
        return printable(f"The limit on {self.limited}:") + "\n" + table([side, self.aim, ""], rows)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))
