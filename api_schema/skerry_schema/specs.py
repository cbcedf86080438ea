"""What a user asks of a search. A stored spec has its defaults filled in."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from skerry_schema.base import Id, Label, Name, Request

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Generations = Annotated[int, Field(ge=1, le=10**9)]
Beta = Annotated[float, Field(ge=0.001, le=1000)]
Magnitude = Annotated[float, Field(ge=0, le=1e12)]
ScoreType = Literal["probabilities", "log_probabilities", "logits", "margins"]


class DataSpec(Request):
    dataset: Id
    target: str
    test_dataset: Id | None = None
    validation_dataset: Id | None = None
    test_fraction: float | None = Field(
        None, ge=0, lt=1, description="Default: 0.25 under `standard`, 0 under `paper`."
    )
    validation_fraction: float = Field(0, ge=0, lt=1)
    split: Literal["random", "ordered"] | None = Field(
        None,
        description="`ordered` holds out the latest rows. Default: that if a date column runs "
        "through the table in order, or else `random`.",
    )
    split_seed: Seed = Field(0, description="Apart from `search.seed`, so seeds share test rows.")
    ignore: list[str] = Field(default_factory=list)
    kinds: dict[str, Literal["number", "category", "date", "id", "text"]] = Field(
        default_factory=dict,
        description="Overrides how a column was read. A date as a `number` is used raw.",
    )
    spellings: dict[str, Literal["merge", "keep"]] = Field(
        default_factory=dict,
        description="By column, whether spellings such as `a` and `A` are one value. Default: "
        "`merge`, and a refusal where they may really differ.",
    )
    group: str | None = Field(
        None,
        description="Rows that share this column stay in one split. Default: an id that repeats.",
    )
    independent_rows: bool = Field(
        False, description="Look for no repeated id and no copies: every row is a case of its own."
    )
    weight: str | None = Field(None, description="A column of row weights. It is not a feature.")
    order_by: str | None = Field(
        None, description="The column of dates or numbers to sort by. Implies an `ordered` split."
    )

    @model_validator(mode="after")
    def _order_by_implies_ordered(self) -> Self:
        if self.order_by is not None and self.split is None:
            self.split = "ordered"
        return self


class Bands(Request):
    """A column of numbers, cut into groups. A value at a cut belongs to the band above it."""

    column: str
    cuts: list[float] = Field(min_length=1, max_length=28)

    @field_validator("cuts")
    @classmethod
    def _rise(cls, cuts: list[float]) -> list[float]:
        if cuts != sorted(set(cuts)):
            raise ValueError("give the cuts in rising order, each once")
        return cuts


class ObjectiveSpec(Request):
    """An objective that takes an argument. The others can be given by name alone."""

    name: Name
    label: Label | None = Field(None, alias="class", description="For a figure of one class.")
    beta: Beta | None = Field(None, description="For `f_beta`.")
    quantile: float | None = Field(None, gt=0, lt=1, description="For `error_quantile`.")
    tolerance: NonNegativeFloat | None = Field(None, description="For `outside_tolerance`.")


class ProblemSpec(Request):
    kind: Literal["roc", "tradeoff", "separability"] = "roc"
    objectives: list[Name | ObjectiveSpec] = Field(default_factory=list, max_length=8)
    by: str | Bands | None = Field(None, description="The groups of a gap, as `error_rate_gap`.")
    select_features: bool = False
    prices: dict[str, Magnitude] = Field(
        default_factory=dict, description="By column, for `feature_cost`. Others cost 1."
    )
    reference: dict[str, float] = Field(
        default_factory=dict, description="By objective, the corner that bounds the hypervolume."
    )
    task: Literal["classification", "regression"] | None = Field(
        None, description="Follows from the kind and the objectives."
    )


class FamilySpec(Request):
    name: Name
    label: Name | None = Field(None, description="Its name in a comparison.")
    hidden: int | None = Field(None, ge=1, le=1024, description="Units of `mlp` and `rbf`.")
    ranges: dict[str, float | tuple[float, float]] = Field(
        default_factory=dict, description="Fixes a hyperparameter, or narrows its range."
    )
    columns: dict[str, str] | None = Field(
        None, description="For `scores`: each label's column, unless it is named after the label."
    )
    score_type: ScoreType | None = Field(
        None,
        description="For `scores`: what the columns hold. Default: probabilities, or margins "
        "for a single column with a search row outside 0 to 1.",
    )
    calibrate: bool | None = Field(
        None,
        description="For `scores`: fit a temperature and a bias for each class on the search "
        "rows. Default: only for margins.",
    )


class Priority(Request):
    """One step of a lexicographic order: what counts as a tie with the best on an objective."""

    objective: str
    tolerance: Magnitude = 0
    standard_errors: Magnitude = 0


class Plateau(Request):
    """Stop when the running measure has gained less than this share over these generations."""

    generations: Generations
    min_gain: float = Field(0.002, ge=0, le=1)


class SearchSpec(Request):
    preset: Literal["standard", "paper"] = "standard"
    generations: Generations | None = Field(None, description="The total over all islands.")
    cost_samples: int | None = Field(None, ge=1, le=10**6, description="λ: costs for each model.")
    islands: int = Field(4, ge=1, le=256)
    seed: Seed = 0
    max_seconds: float | None = Field(None, gt=0)
    plateau: Plateau | None = None
    max_front: int | None = Field(None, ge=10, le=5_000_000, description="Thin the front past it.")
    max_rows: int | None = Field(None, ge=10, le=10**8, description="The job uses no more rows.")
    folds: int | None = Field(None, ge=2, le=20, description="Of `standard`'s cross-validation.")
    mutation_probability: float | None = Field(None, gt=0, le=1)
    mutation_sd: float | None = Field(None, gt=0, le=100)
    noise: float = Field(0, ge=0, le=100, description="Feature noise, in standard deviations.")
    noise_copies: int = Field(5, ge=1, le=50)
    approach: Literal["pareto", "weighted", "lexicographic"] = "pareto"
    weights: dict[str, Magnitude] = Field(default_factory=dict, description="For `weighted`.")
    priorities: list[Priority] = Field(default_factory=list, description="For `lexicographic`.")
    revision: Literal[1, 2] | None = Field(
        None, description="Found in the specs that earlier releases stored. It has no effect."
    )


class JobSpec(Request):
    data: DataSpec
    problem: ProblemSpec = Field(default_factory=ProblemSpec)
    family: FamilySpec
    search: SearchSpec = Field(default_factory=SearchSpec)


class Extension(Request):
    generations: Generations = Field(description="How many more.")
