"""Families side by side."""

from datetime import datetime
from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from skerry_schema.base import Answer, Estimate, Id, Label, Measure, Name, Request, Split, Status
from skerry_schema.errors import ProblemDetails
from skerry_schema.notices import Warned
from skerry_schema.specs import DataSpec, FamilySpec, ProblemSpec, SearchSpec, Seed

Place = Literal["leads", "tied", "too_close", "behind", "clearly_behind"]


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
    distinguishable: bool | None = Field(
        description="Whether the gap is more than chance, at 95% for all of a table's gaps "
        "together. Null where there is no interval over rows."
    )
    other_is_better_at: list[Mistake] = Field(
        default_factory=list, description="The mistakes that `other` can keep rarer."
    )


class ComparisonTable(Warned):
    dataset: str
    dataset_name: str | None = Field(None, description="Numbered if it repeats: `a.csv (2)`.")
    split: Split
    measure: Measure
    entries: list[Entry]
    values: list[Estimate]
    best_models: list[dict[str, float | None]] = Field(
        default_factory=list,
        description="In a data set's first table, for each entry's best model by the search rows: "
        "`accuracy`, `log_loss` and `auc` on this split, or `rmse` and `mae`.",
    )
    delta: list[list[Estimate]] | None = Field(
        None, description="δ(i, j), for G and up to 100 entries."
    )
    ranking: list[str] = Field(description="Labels, best first.")
    differences: list[Difference] = Field(default_factory=list)
    standings: dict[str, Place] = Field(
        default_factory=dict, description="By label. `behind` is a gap that was not tested."
    )
    verdict: str


class OverallEntry(Answer):
    """One family across the data sets."""

    label: str
    ranks: list[float] = Field(description="On each data set: 1 is best, and ties share theirs.")
    mean_rank: float
    wins: int = Field(description="The data sets on which it is first alone.")
    p_value: float | None = Field(
        description="Of the sign test against the leader, corrected for the number of pairs."
    )
    distinguishable: bool | None = Field(description="From the leader, for which it is null.")
    standing: Place | None = None


class OverallRanking(Answer):
    """The families ranked across data sets."""

    split: Split
    measure: Measure
    datasets: list[str] = Field(description="Those on which every family has a figure.")
    entries: list[OverallEntry] = Field(description="Best first.")
    p_value: float = Field(description="Of Friedman's test that all the families are alike.")
    verdict: str


class Comparison(Warned):
    id: str
    name: str | None = None
    status: Status
    spec: ComparisonSpec
    jobs: list[str]
    labels: dict[str, str] = Field(default_factory=dict, description="Each job's entry, by its id.")
    jobs_done: int
    ranking_progress: float | None = Field(
        None, description="From 0 to 1, while the finished fronts are being ranked."
    )
    tables: list[ComparisonTable] = Field(
        default_factory=list, description="For each data set, the test table comes first."
    )
    overall: OverallRanking | None = Field(None, description="With two data sets or more.")
    verdict: str | None = Field(None, description="That of `overall`, or else of each data set.")
    error: ProblemDetails | None = None
    created_at: datetime
    finished_at: datetime | None = None


def by_dataset(tables: list[ComparisonTable]) -> list[list[ComparisonTable]]:
    """Each data set's tables, which end with that of the search rows. One may enter twice."""
    ends = [i + 1 for i, table in enumerate(tables) if table.split == "search"]
    return [tables[start:end] for start, end in pairwise([0, *ends])]


def ranked_labels(tables: list[ComparisonTable]) -> list[str]:
    """Of one data set: its first table's ranking, then any entry that only later tables have."""
    return list(dict.fromkeys(label for table in tables for label in table.ranking))
