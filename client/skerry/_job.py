"""One search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from skerry._curve import LimitCurve
from skerry._errors import InvalidInput
from skerry._front import Front
from skerry._model import Model, Preview
from skerry._options import SelectionOptions
from skerry._packages import needs_packages
from skerry._progress import in_full, share_done
from skerry._run import Run
from skerry._summaries import job_summary
from skerry_schema import jobs
from skerry_schema.base import Split
from skerry_schema.selections import Method


class Job(jobs.Job, Run):
    """A search on the server. Methods that need its result wait for it."""

    _collection = "jobs"

    def extend(self, generations: int) -> "Job":
        """A new job that carries this one on for that many more generations."""
        answer = self._api.post(self.wait()._route("extend"), {"generations": generations})
        return Job._from(self._api, answer)

    @needs_packages("A front in arrays, unlike `download_front`,")
    def front(self, split: Split = "search") -> Front:
        """Every member's objectives on the `search`, `validation` or `test` rows."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        content = self._api.read(self.wait()._route("front"), split=split, format="parquet")
        objectives = self.result.objectives if self.result else []
        # A threaded read of a Python buffer can abort the process as it exits (apache/arrow#34314).
        return Front(pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False), objectives)

    def download_front(self, path: str | Path, split: Split = "search") -> Path:
        """Writes the front as a `.csv` or `.parquet` file."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".csv", ".parquet"):
            raise InvalidInput("invalid_value", f"End {str(path)!r} with .csv or .parquet.", "path")
        return self._api.save(self.wait()._route("front"), path, split=split, format=suffix[1:])

    def select(self, method: Method | None = None, **options: Unpack[SelectionOptions]) -> Model:
        """Chooses an operating point, scores it on the test rows and keeps it as a model."""
        return self._select(method, options)

    def preview(self, method: Method | None = None, **options: Unpack[SelectionOptions]) -> Preview:
        """Tries a choice without storing it or looking at the test rows."""
        return self._preview(method, options)

    def curve(
        self,
        method: Method | None = None,
        *,
        limit: int = 0,
        values: Sequence[float] | None = None,
        **options: Unpack[SelectionOptions],
    ) -> LimitCurve:
        """A selection's aim as the limit at that position takes `values`, or nearby ones."""
        return self._curve(method, options, limit, values)

    def _progress(self) -> tuple[float, str]:
        return share_done(self), in_full(self)

    def _warnings(self) -> list[str]:
        return self.warnings + (self.result.warnings if self.result else [])

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.spec.family.name} {self.status}>"

    def __str__(self) -> str:
        return job_summary(self)
