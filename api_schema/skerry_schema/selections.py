"""Choosing an operating point, and the model that comes of it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, computed_field, model_validator

from skerry_schema.base import Answer, Estimate, Label, Name, Parameters, Request, Split
from skerry_schema.figures import Figure
from skerry_schema.margins import Margin, Sides
from skerry_schema.notices import Warned
from skerry_schema.outlines import Outline
from skerry_schema.plain import plain
from skerry_schema.specs import Bands, Beta, Magnitude, Priority

Method = Literal[
    "min_cost",
    "farthest",
    "weighted_sum",
    "weighted_product",
    "lexicographic",
    "most_dominating",
    "knee",
    "best_validation",
    "member",
    "aim",
]
Verdict = Literal["confirmed", "unsure", "broken"]
Side = Literal["min", "max", "max_gap"]
Sureness = Literal["probability", "ratio", "saving"]
Matrix = list[list[float]]


class FigureName(Request):
    """One mistake's rate, a class's total error, or a named objective."""

    true: Label | None = None
    predicted: Label | None = Field(None, description="A class or an action.")
    objective: str | None = Field(None, description="With `_gap` added, its gap between groups.")
    label: Label | None = Field(None, alias="class")
    beta: Beta | None = Field(None, description="For `f_beta`.")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.true is None) == (self.objective is None):
            raise ValueError("name either `true` or `objective`")
        if self.predicted is not None and self.true is None:
            raise ValueError("`predicted` goes with `true`")
        if (self.label, self.beta) != (None, None) and self.objective is None:
            raise ValueError("`class` and `beta` go with `objective`")
        return self


class Limit(FigureName):
    """A bound on a figure: over all rows, in each group, or on its gap between groups."""

    min: float | None = None
    max: float | None = None
    each_group: bool = Field(False, description="Hold `min` and `max` in every group of `by`.")
    max_gap: Magnitude | None = Field(None, description="Between any two groups of `by`.")
    each_class: bool = Field(
        False,
        description="Hold a figure that takes a `class` for every class, each at `confidence` on "
        "its own. A class that can't be shown to reach a `precision` is never given.",
    )

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.min is None and self.max is None and (self.max_gap is None or self.each_group):
            raise ValueError("a limit needs `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        if self.each_class and (self.true, self.label) != (None, None):
            raise ValueError("`each_class` is for every class, so it takes no `true` or `class`")
        return self


class ColumnCost(Request):
    """A cost that depends on the row: `times` its value in `column`, and then `plus`."""

    column: str
    times: Magnitude = 1
    plus: Magnitude = 0


def _kind_of_cost(cost: object) -> str:
    """Text is a column's name, unless it spells a number."""
    if not isinstance(cost, str):
        return "formula" if isinstance(cost, dict | ColumnCost) else "number"
    try:
        float(cost)
    except ValueError:
        return "column"
    return "number"


Cost = Annotated[
    Annotated[Magnitude, Tag("number")]
    | Annotated[str, Tag("column")]
    | Annotated[ColumnCost, Tag("formula")],
    Discriminator(_kind_of_cost),
]


class SecondOpinion(Request):
    """An action that leads to a class, such as a larger model's answer or a reviewer's."""

    answer: str = Field(description="The column of that class. A prediction does not need it.")
    cost: Cost = Field(0, description="Of the action, beside that of a wrong answer.")


def _kind_of_action(action: object) -> str:
    has_answer = isinstance(action, dict) and action.keys() & {"answer", "cost"}
    return (
        "second_opinion"
        if has_answer or isinstance(action, SecondOpinion)
        else _kind_of_cost(action)
    )


Action = Annotated[
    Annotated[Magnitude, Tag("number")]
    | Annotated[str, Tag("column")]
    | Annotated[ColumnCost, Tag("formula")]
    | Annotated[SecondOpinion, Tag("second_opinion")],
    Discriminator(_kind_of_action),
]


class Selection(Request):
    method: Method | None = Field(
        None,
        description="Default: the method whose arguments are given; for limits alone, the fewest "
        "mistakes within them; or else `farthest`.",
    )
    costs: dict[str, dict[str, Cost]] = Field(
        default_factory=dict,
        description="`costs[true][decision]`: a number, a column, or a formula of a column. "
        "Mistakes not named cost 1.",
    )
    under_cost: Cost | None = Field(None, description="Of each unit that a regression is too low.")
    over_cost: Cost | None = Field(None, description="Of each unit too high. Each is 1 if unset.")
    actions: dict[Name, Action] = Field(
        default_factory=dict,
        max_length=10,
        description="Decisions beside the classes, such as `review`, each with its cost, or "
        "with an `answer` and a `cost`.",
    )
    never: list[Label] = Field(
        default_factory=list,
        max_length=10_000,
        description="Classes that the rule must not give. Their rows get any action.",
    )
    aim: FigureName | None = Field(None, description="The figure to make best within the limits.")
    priors: dict[str, Magnitude] | None = Field(None, description="Class shares expected in use.")
    limits: list[Limit] = Field(default_factory=list, max_length=200)
    confidence: Annotated[float, Field(ge=0.5, lt=1)] | None = Field(
        0.95, description="Limits must hold at this confidence; null for plain estimates."
    )
    by: str | Bands | Annotated[list[str | Bands], Field(min_length=1, max_length=3)] | None = (
        Field(
            None,
            description="The groups to report on and to limit. Several give their combinations.",
        )
    )
    rule_by_group: bool = Field(False, description="Let the rule read each row's group.")
    weights: dict[str, Magnitude] = Field(default_factory=dict, description="By objective.")
    priorities: list[Priority] = Field(default_factory=list, max_length=200)
    member: int | None = Field(None, ge=0)
    ensemble: int = Field(1, ge=1, le=100, description="For `best_validation`.")


class ClassFigures(Answer):
    """One class on some rows. Counts are of rows, whatever their weights."""

    label: Label = Field(alias="class")
    rows: int = Field(description="Those that truly have it.")
    given: int = Field(description="Those to which the rule itself gives it.")
    right: int = Field(description="Those that are both.")
    passed_on: int = Field(description="Those of `rows` that get an action.")
    precision: Estimate = Field(description="Of the final answers, if an action has an `answer`.")
    recall: Estimate = Field(description="Likewise.")


class Mistake(Answer):
    true: Label
    predicted: Label = Field(description="The final answer.")
    rows: int


class SplitFigures(Answer):
    """How a model does on some rows. Matrices have a row for each true class, and a column for
    each class and then each action. They are null past 50 classes."""

    rows: int
    effective_rows: int | None = Field(
        None, description="What the rows are worth, if they have weights or belong together."
    )
    weighted: bool = Field(False, description="Whether figures count the rows by weights.")
    objectives: dict[str, Estimate]
    confusion: list[list[int]] | None = Field(None, description="Rows, whatever their weights.")
    rates: list[list[Estimate]] | None = None
    error_rate: Estimate | None = None
    cost: Estimate | None = Field(None, description="Expected cost of a row, if costs are in use.")
    figures: dict[str, Estimate] = Field(
        default_factory=dict, description="More figures by name, as `f1:fraud` or `mcc`."
    )


class GroupReport(SplitFigures):
    group: str


class SplitReport(SplitFigures):
    """How a model does on one split."""

    groups: list[GroupReport] | None = Field(None, description="For each group of `by`.")
    reweighted: bool = Field(False, description="Figures that mix classes follow `priors`.")
    by_class: list[ClassFigures] | None = Field(None, description="Past a dozen classes.")
    mistakes: list[Mistake] | None = Field(None, description="With `by_class`, the commonest.")
    action_rows: dict[str, int] | None = Field(None, description="With `by_class`, by action.")


class LimitVerdict(Answer):
    """A limit on rows that played no part in choosing the rule."""

    limit: Limit
    figure: str | None = Field(None, description="What is limited, in words.")
    test: Estimate | None = None
    test_group: str | None = Field(None, description="For `each_group`, the group of `test`.")
    test_class: Label | None = Field(None, description="For `each_class`, the class of `test`.")
    verdict: Verdict | None = Field(
        None,
        description="`confirmed` if these rows' own bound meets the limit, `broken` if their "
        "opposite bound is past it. Null if the rows can't tell, or there are none.",
    )
    is_fact: bool = Field(
        False, description="It is on the model's size, which no rows change, so it has no verdict."
    )


class LimitReport(LimitVerdict):
    value: float | None = Field(description="On the search rows.")
    bound: float | None = Field(description="The figure that was held to the limit.")
    group: str | None = Field(None, description="For `each_group`, the group nearest the limit.")
    label: Label | None = Field(
        None, alias="class", description="For `each_class`, the class nearest the limit."
    )
    met: bool = Field(description="On the search rows.")
    binds: bool | None = Field(None, description="False if the choice meets it unasked.")
    used_up_by: FigureName | None = Field(
        None, description="For a limit that does not bind, an `aim` that would use its room."
    )


class LooserLimit(Answer):
    limit: int = Field(description="Its position.")
    side: Side
    at: float = Field(description="The looser threshold.")
    value: float = Field(description="The aim there.")


class Price(Answer):
    """What the limits cost, on the search rows."""

    aim: str = Field(description="The figure that the method makes best, or else the error.")
    direction: Literal["min", "max"]
    with_limits: float | None
    without_limits: float | None
    looser: LooserLimit | None = Field(None, description="If loosening one a little buys much.")
    with_rule_by_group: float | None = Field(None, description="If limits on groups cost much.")


class CostRule(Answer):
    """A cell's cost is `cost_matrix`, plus each column's value times its matrix in `by_amount`."""

    group: str | None = Field(description="Null for all rows, or for those of any other group.")
    cost_matrix: Matrix
    by_amount: dict[str, Matrix] = Field(default_factory=dict)
    threshold: float | None = None


class ClassThresholds(Answer):
    """A row's first choice is the class with the least expected cost, once its probabilities are
    multiplied by `weights`. It gets that class if `measure` is at least the class's threshold."""

    group: str | None = Field(description="Null for all rows, or for those of any other group.")
    weights: list[float]
    measure: Sureness = Field(
        description="The first choice's `probability`, its `ratio` to the largest of the others, "
        "or its expected `saving` in cost over the action."
    )
    thresholds: list[float | None] = Field(description="Null for a class that is never given.")
    action: str | None = Field(description="What other rows get. Null for the cheapest action.")


class NeverGiven(Answer):
    """A class that could not be shown to reach its precision."""

    label: Label = Field(alias="class")
    rows: int = Field(description="The search rows whose first choice it is.")
    needed: int | None = Field(
        description="About how many such rows would show it, if they were like these. Null if even "
        "the surest of them are wrong too often."
    )


class RuleReport(Warned):
    """A decision rule, and the evidence for it."""

    selection: Selection
    classes: list[Label] | None
    actions: list[str] = Field(default_factory=list)
    cost_matrix: Matrix | None = Field(
        None, description="Predict the j with the least Σₖ pₖ · cost_matrix[k][j]."
    )
    threshold: float | None = Field(None, description="For `scores` with a single column.")
    rules: list[CostRule] | None = Field(
        None, description="In place of `cost_matrix`, for a rule that reads amounts or groups."
    )
    class_thresholds: list[ClassThresholds] | None = Field(
        None, description="For a rule with a threshold for each class: one, or one for each group."
    )
    never_given: list[NeverGiven] = Field(default_factory=list)
    margin: Margin | None = Field(None, description="For a regression that has a rule.")
    sides: list[Sides] | None = Field(None, description="On the search rows, as the margin moves.")
    estimates: dict[Split, SplitReport]
    limits: list[LimitReport] = Field(default_factory=list)
    price: Price | None = None
    explanation: str = Field(description="How the point was chosen.")


class Choice(RuleReport):
    """An operating point. A preview is this, with no test figures."""

    family: str
    member: int | None = Field(description="Null for a point that is not on the stored front.")
    ensemble: list[int] | None = Field(None, description="The members that are averaged.")
    parameters: Parameters
    features: list[str] = Field(description="The columns that a prediction needs.")
    job_features: list[str] | None = Field(
        None, description="All that its job had, in the table's order, if not as `features`."
    )


class CurveRequest(Request):
    selection: Selection
    limit: int = Field(0, ge=0, description="The position of the limit to move.")
    values: list[float] | None = Field(
        None, min_length=1, max_length=50, description="Default: a range about the limit."
    )

    @model_validator(mode="after")
    def _has_that_limit(self) -> Self:
        if self.limit >= len(self.selection.limits):
            raise ValueError(f"the selection has no limit at position {self.limit}")
        return self


class CurvePoint(Answer):
    at: float = Field(description="The limit's threshold.")
    value: float | None = Field(description="The aim there, or null if nothing meets the limits.")


class LimitCurve(Answer):
    """The aim on the search rows as one limit moves, with the other limits in force."""

    aim: str
    direction: Literal["min", "max"]
    limit: int
    side: Side
    limited: str = Field(description="What is limited, in words.")
    at: float = Field(description="The selection's own threshold.")
    without_limits: float | None
    points: list[CurvePoint]
    chart: Figure | None = None


class ModelInfo(Choice):
    id: str | None = Field(description="Null for a preview.")
    name: str | None = None
    job: str
    comparison: str | None = Field(None, description="The one that it was chosen from, if any.")
    retuned_from: str | None = Field(None, description="The model whose fit it keeps.")
    retuned_on: str | None = Field(None, description="The data set that its rule was set on.")
    retuned_on_name: str | None = Field(None, description="Its name at the time.")
    created_at: datetime | None = None
    outline: Outline | None = Field(
        None, description="The model itself, cut short if long. Its file has all, as `format=json`."
    )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def plain_explanation(self) -> str:
        """`explanation` without the API's names, as the page and the report show it."""
        return plain(self.explanation)
