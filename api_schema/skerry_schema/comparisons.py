"""Families side by side."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from skerry_schema.base import Answer, Estimate, Id, Label, Measure, Name, Request, Split, Status
from skerry_schema.errors import ProblemDetails
from skerry_schema.specs import DataSpec, FamilySpec, ProblemSpec, SearchSpec, Seed


class ComparisonSpec(Request):
    """Either a batch of data sets × families × seeds to run, or jobs that exist already."""

    data: list[DataSpec] = Field(default_factory=list)
    families: list[Name | FamilySpec] = Field(default_factory=list)
    problem: ProblemSpec = Field(default_factory=ProblemSpec)
    search: SearchSpec = Field(default_factory=SearchSpec)
    seeds: list[Seed] = Field(default_factory=list, description="Default: `search.seed`.")
    jobs: list[Id] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_a_batch_or_jobs(self) -> Self:
        is_batch = bool(self.data and self.families and not self.jobs)
        is_jobs = bool(self.jobs and not self.data and not self.families)
        if not (is_batch or is_jobs):
            raise ValueError("give either `data` and `families`, or `jobs`")
        return self


class Entry(Answer):
    label: str
    family: str
    jobs: list[str]


class Mistake(Answer):
    true: Label
    predicted: Label


class Difference(Answer):
    """The leader's measure minus that of one other entry."""

    leader: str
    other: str
    estimate: Estimate
    distinguishable: bool | None = Field(description="Null where there is no interval over rows.")
    other_is_better_at: list[Mistake] = Field(
        default_factory=list, description="The mistakes that `other` can keep rarer."
    )


class ComparisonTable(Answer):
    dataset: str
    split: Split
    measure: Measure
    entries: list[Entry]
    values: list[Estimate]
    delta: list[list[Estimate]] | None = Field(None, description="δ(i, j), for G only.")
    ranking: list[str] = Field(description="Labels, best first.")
    differences: list[Difference] = Field(default_factory=list)
    verdict: str
    warnings: list[str] = Field(default_factory=list)


class Comparison(Answer):
    id: str
    name: str | None = None
    status: Status
    spec: ComparisonSpec
    jobs: list[str]
    jobs_done: int
    tables: list[ComparisonTable] = Field(
        default_factory=list, description="For each data set, the test table comes first."
    )
    error: ProblemDetails | None = None
    warnings: list[str] = Field(default_factory=list)
    created_at: datetime
    finished_at: datetime | None = None
