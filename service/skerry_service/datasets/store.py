"""Data sets in the database."""

from sqlalchemy import Connection, Row, insert, select

from skerry_engine.data.table import Table
from skerry_engine.formats.table import read_table, write_table
from skerry_schema.datasets import DatasetInfo
from skerry_schema.specs import DataSpec
from skerry_service.storage import blobs, ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Draft
from skerry_service.storage.ownership import Caller, PageFields, Paging
from skerry_service.storage.schema import datasets, inputs


def draft(caller: Caller, name: str, table: Table, warnings: list[str]) -> Draft:
    blob = blobs.Blob(write_table(table))
    row = ownership.new_row("data", caller) | {
        "name": name,
        "rows": table.n_rows,
        "encoding": table.encoding,
        "columns": [column.model_dump(mode="json") for column in table.columns],
        "warnings": warnings,
        "blob": blob.id,
    }

    def store(connection: Connection) -> str:
        return connection.execute(insert(datasets).values(row).returning(datasets)).one().id

    return Draft(store, blob)


def get(backend: Backend, caller: Caller, id: str) -> DatasetInfo:
    with backend.database.read() as connection:
        return _describe(ownership.find(connection, datasets, caller, id))


def page(backend: Backend, caller: Caller, paging: Paging) -> PageFields:
    return ownership.page(backend.database, datasets, caller, paging, lambda _, row: _describe(row))


def delete(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        row = ownership.find(connection, datasets, caller, id)
        ownership.refuse_if_used(connection, id, "jobs", select(inputs.c.job).filter_by(dataset=id))
        ownership.remove(connection, datasets, id)
        blobs.drop(connection, row.blob)
    backend.database.free_space()


def shape(backend: Backend, caller: Caller, id: str) -> tuple[int, int]:
    """Its rows and columns."""
    with backend.database.read() as connection:
        row = ownership.find(connection, datasets, caller, id, "dataset")
    return row.rows, len(row.columns)


def load_table(backend: Backend, caller: Caller, id: str, field: str) -> Table:
    with backend.database.read() as connection:
        row = ownership.find(connection, datasets, caller, id, field)
    return backend.load(row.blob, read_table, size=8 * row.rows * len(row.columns))


def named_in(data: DataSpec) -> dict[str, str]:
    """The data sets of a spec: the field that names each, by id."""
    fields = ("validation_dataset", "test_dataset", "dataset")
    return {id: f"data.{field}" for field in fields if (id := getattr(data, field))}


def load_tables(backend: Backend, caller: Caller, data: DataSpec) -> dict[str, Table]:
    return {id: load_table(backend, caller, id, field) for id, field in named_in(data).items()}


def _describe(row: Row) -> DatasetInfo:
    return DatasetInfo.model_validate(row._asdict())
