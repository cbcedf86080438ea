"""Families side by side."""

from collections.abc import Sequence
from typing import Unpack

from skerry._curve import LimitCurve
from skerry._dataset import Dataset
from skerry._job import Job
from skerry._model import Model, Preview
from skerry._options import SelectionOptions
from skerry._progress import in_brief, share_done
from skerry._run import Run
from skerry._summaries import comparison_summary
from skerry_schema import comparisons
from skerry_schema.notices import prefixed
from skerry_schema.selections import Method


class Comparison(comparisons.Comparison, Run):
    """A batch of jobs and its tables. Methods that need the result wait for it."""

    _collection = "comparisons"

    def select(
        self,
        method: Method | None = None,
        *,
        dataset: Dataset | str | None = None,
        **options: Unpack[SelectionOptions],
    ) -> Model:
        """As `Job.select`, from whichever family does best.

        Of several data sets, name one `dataset`, as an object or by id.
        """
        return self._select(method, options, dataset=_id_of(dataset))

    def preview(
        self,
        method: Method | None = None,
        *,
        dataset: Dataset | str | None = None,
        **options: Unpack[SelectionOptions],
    ) -> Preview:
        """Tries a choice without storing it or looking at the test rows."""
        return self._preview(method, options, dataset=_id_of(dataset))

    def curve(
        self,
        method: Method | None = None,
        *,
        limit: int = 0,
        values: Sequence[float] | None = None,
        dataset: Dataset | str | None = None,
        **options: Unpack[SelectionOptions],
    ) -> LimitCurve:
        """As `Job.curve`, from whichever family does best at each limit."""
        return self._curve(method, options, limit, values, dataset=_id_of(dataset))

    def _progress(self) -> tuple[float, str]:
        if self.jobs_done == len(self.jobs):
            return (
                1.0,
                f"All jobs are done. Comparing their fronts: {self.ranking_progress or 0:.0%}",
            )
        running = [
            job for job in Job._list(self._api, 100, status="running") if job.id in self.jobs
        ]
        share = (self.jobs_done + sum(map(share_done, running))) / max(len(self.jobs), 1)
        parts = [f"{self.jobs_done} of {len(self.jobs)} jobs done", *map(in_brief, running)]
        return min(share, 1.0), " · ".join(parts)

    def _warnings(self) -> list[str]:
        has_several = len(comparisons.by_dataset(self.tables)) > 1
        return self.warnings + [
            prefixed(f"On {table.dataset_name!r}: ", message) if has_several else message
            for table in self.tables
            for message in table.warnings
        ]

    def __repr__(self) -> str:
        return f"<Comparison {self.id} of {len(self.jobs)} jobs {self.status}>"

    def __str__(self) -> str:
        return comparison_summary(self)


def _id_of(dataset: Dataset | str | None) -> str | None:
    return dataset.id if isinstance(dataset, Dataset) else dataset
