"""The rule of a regression, as reports state it."""

from pydantic import Field

from skerry_schema.base import Answer


class GroupMargin(Answer):
    group: str | None = Field(description="Null for all rows, or for those of any other group.")
    margin: float


class Margin(Answer):
    """The model's prediction p becomes p + (margin + step) · scale, and no less than `floor`.

    The scale and the step are interpolated in straight lines, and are level past their ends.
    """

    margins: list[GroupMargin]
    knots: list[float] = Field(description="Values of p.")
    scales: list[float] = Field(description="The size of a usual margin at each knot.")
    ratios: list[float] = Field(
        description="Values of a row's under_cost / (under_cost + over_cost), if that varies."
    )
    steps: list[float] = Field(description="The step at each ratio. With no ratios, it is 0.")
    floor: float | None = Field(description="0 if the target is never negative.")

    def in_brief(self) -> list[str]:
        """A sentence at a time. The fields have the rest."""
        sentences, ends = [], [0, -1][: len(self.knots)]
        for each in self.margins[: -1 if len(self.margins) > 1 else 1]:
            moves = [f"{each.margin * self.scales[at]:+z.4g}" for at in ends]
            if len(ends) > 1:
                moves = [f"{m} at {self.knots[at]:.4g}" for m, at in zip(moves, ends, strict=True)]
            where = "" if each.group is None else f" in group {each.group!r}"
            if each.margin and not self.ratios:
                sentences.append(f"The margin on a prediction{where} is {' and '.join(moves)}.")
        if self.ratios:
            sentences.append("The margin on a prediction goes by the row's own two costs.")
        return sentences + [f"No prediction is below {self.floor or 0:g}."] * (
            self.floor is not None
        )


class Sides(Answer):
    """How far a regression is too low and too high, under one margin."""

    mean_under: float
    mean_over: float
    under_share: float
    chosen: bool = Field(description="Whether this is the rule's own margin.")
