"""A job, its progress and its result."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from skerry_schema.base import Answer, Estimate, Label, Measure, Parameters, Split, Status
from skerry_schema.errors import ProblemDetails
from skerry_schema.notices import Warned
from skerry_schema.specs import JobSpec

StoppedBy = Literal["generations", "max_seconds", "plateau", "cancel"]


class Progress(Answer):
    generations: int = 0
    total_generations: int = 0
    candidates: int = 0
    candidates_per_second: float = 0
    front_size: int = 0
    measure: Measure | None = None
    value: float | None = Field(None, description="The running measure, on samples of its own.")
    log10: float | None = None
    seconds: float = 0
    seconds_left: float | None = None
    stage: Literal["search", "all_rows"] = Field(
        "search", description="After a search on a sample, its best models are given all the rows."
    )
    share: float | None = Field(None, description="How much of the whole job is done, 0 to 1.")


class ModelSummary(Answer):
    """One of the models behind a two-class front."""

    model: int
    parameters: Parameters
    auc: dict[Split, float | None]
    gini: dict[Split, float | None]


class BestModel(Answer):
    """The model with the least loss on the search rows, and its familiar figures."""

    model: int
    parameters: Parameters
    positive: Label | None = Field(description="The rarer of two classes.")
    figures: dict[Split, dict[str, float | None]] = Field(
        description="`auc` and the `average_precision` of `positive` for two classes, `accuracy` "
        "and `log_loss` for more, and `rmse` for a regression."
    )


class Thinning(Answer):
    dropped: int
    loss: float | None = Field(description="What the running measure lost by it.")


class Usage(Answer):
    seconds: float
    island_cpu_seconds: float
    archive_cpu_seconds: float


class JobResult(Warned):
    classes: list[Label] | None = Field(description="Null for regression.")
    objectives: list[str]
    directions: list[Literal["min", "max"]]
    front_size: int
    measure: Measure
    scores: dict[Split, dict[Measure, Estimate]]
    rows: dict[Split, int]
    features: list[str]
    generations: int
    candidates: int
    models_evaluated: int
    stopped_by: StoppedBy
    models: list[ModelSummary] | None = Field(None, description="For two classes, best first.")
    best_model: BestModel | None = Field(None, description="Null for a cancelled job.")
    reference: dict[str, float] | None = Field(None, description="Bounds the hypervolume.")
    switch_back: int | None = Field(
        None, description="The member past which more complexity is worse on validation rows."
    )
    preferred: int | None = Field(None, description="The winner under `search.approach`.")
    thinning: Thinning | None = None
    usage: Usage | None = None


class Job(Warned):
    id: str
    name: str | None = None
    status: Status
    spec: JobSpec
    progress: Progress
    result: JobResult | None = None
    error: ProblemDetails | None = None
    waiting_for: str | None = Field(None, description="Why a queued job has not started.")
    extends: str | None = None
    comparison: str | None = None
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None


class Event(Answer):
    """One server-sent event, of a job or of the comparison that it belongs to."""

    id: int
    type: Literal["status", "progress"]
    job: str | None = Field(description="Null for a comparison's own status.")
    status: Status
    progress: Progress | None = None
    error: ProblemDetails | None = None


class FrontPage(Answer):
    split: Split
    columns: list[str] = Field(description="`member`, the objectives, then whatever else.")
    rows: list[list[bool | int | float | str | None]]
    total: int
    offset: int
    limit: int


class Hyperparameter(Answer):
    name: str
    description: str
    low: float
    high: float
    start: float
    integer: bool
    log: bool


class ObjectiveInfo(Answer):
    """A figure that a `tradeoff`, a limit or a report can name."""

    name: str
    title: str
    task: Literal["classification", "regression"] | None = Field(
        description="Null for a complexity, which suits either task."
    )
    argument: str | None = Field(description="The field that it needs beside its name, if any.")
    direction: Literal["min", "max"]
    is_share: bool = Field(description="Whether it lies between 0 and 1.")
    on_any_front: bool = Field(
        description="Whether a selection can name it on any front with classes."
    )
    in_tradeoff: bool = Field(True, description="Whether a `tradeoff` can name it.")
    needs_fit: bool = Field(description="Whether only families with this complexity have it.")


class FamilyInfo(Answer):
    name: str
    description: str
    tasks: list[Literal["classification", "regression"]]
    hyperparameters: list[Hyperparameter]
    complexities: list[str] = Field(description="The complexity objectives that it has.")
    generations: int = Field(description="Its default under `standard`.")
    takes_weights: bool = Field(False, description="Whether a job of it may set `data.weight`.")
