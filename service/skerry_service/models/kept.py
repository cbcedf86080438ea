"""A stored model, with the labelled rows that it can be scored on."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from skerry_engine.auditing.rows import LabelledRows
from skerry_engine.auditing.tables import read_rows
from skerry_engine.data.ordering import period
from skerry_engine.models.predictor import Predictor
from skerry_schema.audits import AuditRequest
from skerry_schema.base import Split
from skerry_schema.datasets import DatasetInfo
from skerry_schema.jobs import Job
from skerry_service.config.enforcement import limit_error
from skerry_service.datasets import store as datasets
from skerry_service.jobs import store as jobs
from skerry_service.models import store
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller


class KeptModel:
    def __init__(self, id: str, backend: Backend, caller: Caller) -> None:
        self._backend, self._caller = backend, caller
        self.info = store.get(backend, caller, id)

    @cached_property
    def predictor(self) -> Predictor:
        return store.load_whole(self._backend, self._caller, self.info)

    @cached_property
    def job(self) -> Job:
        return jobs.get(self._backend, self._caller, self.info.job)

    def dataset(self, id: str) -> DatasetInfo:
        return datasets.get(self._backend, self._caller, id)

    def read(self, request: AuditRequest) -> LabelledRows:
        """The labelled rows of a stored data set."""
        predictor, settings = self.predictor, self._backend.settings
        table = datasets.load_table(self._backend, self._caller, request.dataset, "dataset")
        width = max(len(predictor.encoder.owner), len(predictor.classes or ()))
        if (cells := table.n_rows * width) > settings.max_cells:
            what = f"Encoded, these rows have {cells:,} cells"
            raise limit_error(settings, "max_cells", what, "Give a sample of them.")
        rows = read_rows(predictor, table, request.target)
        # A model that 0.2.0 retuned has no hashes of the rows that it was retuned on.
        return replace(rows, is_fresh=False) if request.dataset == self.info.retuned_on else rows

    def period_in(self, dataset: str) -> tuple[str, str, str] | None:
        """A data set's column of dates, with its first and its last day."""
        table = datasets.load_table(self._backend, self._caller, dataset, "dataset")
        return period(table.column, table.columns, self.job.spec.data.order_by)

    def period_of(self, split: Split) -> tuple[str, str, str] | None:
        """The same for some of its job's rows."""
        data = self.job.spec.data
        rows = jobs.load_outcome(self._backend, self._caller, self.info.job).dataset.split(split)
        table = self.dataset(getattr(data, f"{split}_dataset", None) or data.dataset)
        return period(rows.column, table.columns, data.order_by) if rows and rows.source else None

    def held_out(self) -> tuple[Split, LabelledRows] | None:
        """The test rows of its job, or else the validation rows, if it had either."""
        outcome = jobs.load_outcome(self._backend, self._caller, self.info.job)
        dataset, encoder = outcome.dataset, self.predictor.encoder
        split: Split = "validation" if dataset.test is None else "test"
        if (rows := dataset.split(split)) is None:
            return None
        if self.info.retuned_from and encoder.scores:  # its encoder is no longer the job's
            if rows.source is None:
                return None
            x = encoder.encode([rows.column(name, "") for name in encoder.features], clip=True)
        else:
            is_used = np.isin(dataset.encoder.features, encoder.features)
            x = rows.x.compress(is_used[dataset.encoder.owner], axis=1)
        return split, LabelledRows(outcome.problem.targets[split], x, rows.column)
