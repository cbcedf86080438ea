"""Models in the database."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import Connection, Row, insert

from skerry_engine.formats.model import read_model, write_model
from skerry_engine.models.predictor import Predictor
from skerry_engine.readable.outline import outline_of
from skerry_engine.selection.choice import labelling_of
from skerry_engine.selection.front import Front
from skerry_schema.selections import Choice, ModelInfo, Selection
from skerry_service.jobs.store import load_outcome
from skerry_service.storage import blobs, ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Draft
from skerry_service.storage.ownership import Caller, PageFields, Paging
from skerry_service.storage.schema import jobs, models


@dataclass(frozen=True)
class NewModel:
    """A model as it will be stored, in a form that is cheap to pass between processes."""

    columns: dict[str, Any]
    file: bytes

    @classmethod
    def of(
        cls, job: str, choice: Choice, predictor: Predictor, comparison: str | None, **origin: str
    ) -> Self:
        """`origin` has `retuned_from`, `retuned_on` and `retuned_on_name`, for a retuned model."""
        described = choice.model_dump(mode="json") | origin
        described["outline"] = outline_of(predictor, short=True).model_dump(mode="json")
        columns = {"job": job, "comparison": comparison, "choice": described}
        return cls(columns, write_model(predictor))

    def draft(self, caller: Caller) -> Draft:
        blob = blobs.Blob(self.file)
        row = ownership.new_row("model", caller) | self.columns | {"blob": blob.id}

        def store(connection: Connection) -> str:
            ownership.find(connection, jobs, caller, row["job"])  # not deleted since
            statement = insert(models).values(row).returning(models.c.id)
            return connection.execute(statement).scalar_one()

        return Draft(store, blob)


def get(backend: Backend, caller: Caller, id: str) -> ModelInfo:
    with backend.database.read() as connection:
        return _describe(ownership.find(connection, models, caller, id))


def page(backend: Backend, caller: Caller, paging: Paging, job: str | None) -> PageFields:
    wanted = [models.c.job == job] if job else []
    return ownership.page(
        backend.database, models, caller, paging, lambda _, row: _describe(row), *wanted
    )


def rename(backend: Backend, caller: Caller, id: str, name: str | None) -> None:
    ownership.rename(backend.database, models, caller, id, name)


def delete(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        blobs.drop(connection, ownership.find(connection, models, caller, id).blob)
        ownership.remove(connection, models, id)
    backend.database.free_space()


def read_file(backend: Backend, caller: Caller, id: str) -> bytes:
    return backend.read_blob(_blob(backend, caller, id))


def load_predictor(backend: Backend, caller: Caller, id: str) -> Predictor:
    return backend.load(_blob(backend, caller, id), read_model)


def load_whole(backend: Backend, caller: Caller, model: ModelInfo) -> Predictor:
    """With what the files of earlier releases lack, from its job: its choice, and its own rows."""
    predictor = load_predictor(backend, caller, model.id or "")
    if predictor.labelling is not None and predictor.labelling.own is not None:
        return predictor
    outcome = load_outcome(backend, caller, model.job)
    if predictor.labelling is None:
        labelling = labelling_of(Front.of(outcome, model.selection), predictor)
        return replace(predictor, choice=model, labelling=labelling)
    of_job = labelling_of(Front.of(outcome, Selection()), predictor)
    return replace(
        predictor, labelling=replace(predictor.labelling, own=of_job.own, group=of_job.group)
    )


def _blob(backend: Backend, caller: Caller, id: str) -> str:
    with backend.database.read() as connection:
        return ownership.find(connection, models, caller, id, only="blob").blob


def _describe(row: Row) -> ModelInfo:
    return ModelInfo(
        **row.choice,
        id=row.id,
        name=row.name,
        job=row.job,
        comparison=row.comparison,
        created_at=row.created_at,
    )
