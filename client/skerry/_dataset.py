"""A table stored on the server."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from skerry._api import Api, route
from skerry._errors import InvalidInput, warn
from skerry._resource import Resource
from skerry._tables import TableLike, to_arrow, to_parquet, with_target
from skerry._text import paragraphs, printable, table
from skerry_schema.datasets import DatasetInfo
from skerry_schema.notices import Coded


class ReadOptions(TypedDict, total=False):
    encoding: str | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    header: int | None
    sheet: str | None


class Dataset(DatasetInfo, Resource):
    """An uploaded table. Printing it shows how each column was read."""

    _collection = "datasets"

    @classmethod
    def _upload(
        cls,
        api: Api,
        data: TableLike,
        y: Any = None,
        features: Sequence[str] = (),
        job_features: Sequence[str] | None = None,
        **query: Any,
    ) -> Self:
        if isinstance(data, str | PathLike):
            answer = _upload_file(api, Path(data).expanduser(), y, query)
        else:
            arrow = to_arrow(data, features, job_features)
            file = to_parquet(arrow if y is None else with_target(arrow, y))
            answer = api.upload(route("datasets"), file, **query)
        dataset = cls._from(api, answer)
        warn(bearing_on(features, dataset.warnings))
        return dataset

    def __repr__(self) -> str:
        return f"<Dataset {self.id} {self.name!r}: {self.rows:,} × {len(self.columns):,}>"

    def __str__(self) -> str:
        rows = (
            [each.name, each.kind, each.missing, each.distinct, ", ".join(map(str, each.examples))]
            for each in self.columns
        )
        read_as = f", read as {printable(self.encoding)}" if self.encoding else ""
        return paragraphs(
            f"Data set {self.id}: {printable(self.name)}, {self.rows:,} rows{read_as}",
            table(["column", "kind", "missing", "distinct", "examples"], rows),
        )


class Uploads:
    """The tables of one request. Those uploaded only for it go again if it is refused."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._made: list[Dataset] = []
        self.warnings: list[str] = []

    def data_spec(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The fields, with the id of a stored data set in place of each table."""
        spec = dict(fields)
        for field in ("dataset", "test_dataset", "validation_dataset"):
            if spec.get(field) is not None:
                spec[field] = self._id_of(spec[field])
        return spec

    def _id_of(self, data: Dataset | TableLike) -> str:
        if not isinstance(data, Dataset):
            data = Dataset._upload(self._api, data)
            self._made.append(data)
        self.warnings += data.warnings
        return data.id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, InvalidInput | FileNotFoundError):
            for dataset in self._made:
                dataset.delete()


def bearing_on(features: Sequence[str], warnings: list[str]) -> list[str]:
    """Leaves out the warnings that name only columns which a model does not use."""

    def bears(warning: str) -> bool:
        figures = warning.notice.figures if isinstance(warning, Coded) else {}
        named = {figures["column"]} if "column" in figures else set(figures.get("columns", ()))
        return not (named and features and named.isdisjoint(features))

    return list(filter(bears, warnings))


def _upload_file(api: Api, path: Path, y: Any, query: dict[str, Any]) -> Any:
    if y is not None:
        raise InvalidInput("invalid_value", "`y` goes with an array or a frame, not a file.", "y")
    query["name"] = query.get("name") or printable(path.name)[:200]
    with path.open("rb") as file:
        return api.upload(route("datasets"), file, **query)
