"""A chosen operating point: as a preview, or as a model kept on the server."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from pydantic import PrivateAttr

from skerry._api import Api, route
from skerry._audit import Audit
from skerry._choices import choice_summary
from skerry._curve import LimitCurve
from skerry._dataset import Dataset
from skerry._errors import InvalidInput, warn
from skerry._options import SelectionOptions
from skerry._plots import sides_figure
from skerry._resource import Resource
from skerry._tables import TableLike, as_array, beside, label_column
from skerry_schema.outlines import Outline
from skerry_schema.predictions import Predictions
from skerry_schema.selections import Choice, Method, ModelInfo, Selection

if TYPE_CHECKING:
    import numpy as np
    from plotly.graph_objects import Figure

FORMATS = {".onnx": "onnx", ".sql": "sql", ".txt": "text"}  # of a model's file, by its suffix


class Preview(Choice):
    """What a selection would give on the search rows. Nothing is stored."""

    job: str
    outline: Outline | None = None
    _api: Api = PrivateAttr()

    def plot(self, limit: int = 0) -> "Figure":
        """The aim as the limit at that position moves, on this point's job."""
        return _plot(self._api, self.job, self.selection, limit)

    def plot_sides(self) -> "Figure":
        """A regression's front of `mean_under` against `mean_over`, as its margin moves."""
        return sides_figure(self)

    def __repr__(self) -> str:
        return f"<Preview {self.family} of job {self.job}>"

    def __str__(self) -> str:
        return choice_summary(f"Preview from job {self.job}", self, self.outline)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class Model(ModelInfo, Resource):
    """An operating point with its test figures, ready to predict."""

    _collection = "models"
    id: str

    def predict(self, data: "Dataset | TableLike", *, columns: TableLike = None) -> "np.ndarray":
        """One label, action or number for each row. Columns are matched by name.

        `columns` holds more about rows in memory, such as amounts beside an array of scores.
        """
        data = beside(data, columns, self.features, self.job_features)
        return as_array(self._predictions(data, probabilities=False).predictions, self.actions)

    def predict_proba(
        self, data: "Dataset | TableLike", *, columns: TableLike = None
    ) -> "np.ndarray":
        """Rows by classes, in the order of `classes`."""
        if self.classes is None:
            raise InvalidInput("unsupported_combination", "A regression has no probabilities.")
        data = beside(data, columns, self.features, self.job_features)
        return as_array(self._predictions(data, probabilities=True).probabilities)

    def audit(
        self,
        data: "Dataset | TableLike",
        y: Any = None,
        *,
        target: str | None = None,
        columns: TableLike = None,
    ) -> Audit:
        """Its figures on fresh labelled rows, and whether each limit holds there.

        The labels are `y`, or the column `target`, or else the column that it was trained on.
        """
        with self._labelled(data, y, target, columns) as rows:
            return Audit._of(self, self._api.post(self._route("audit"), rows))

    def retune(
        self,
        data: "Dataset | TableLike",
        y: Any = None,
        *,
        target: str | None = None,
        columns: TableLike = None,
        method: Method | None = None,
        **options: Unpack[SelectionOptions],
    ) -> "Model":
        """A new model: the same fit, with its calibration and its rule set afresh on these rows.

        Any of a selection's arguments make a new selection, in place of the whole of its own.
        """
        selection = {"method": method, **options} if method or options else None
        with self._labelled(data, y, target, columns) as rows:
            answer = self._api.post(self._route("retune"), rows | {"selection": selection})
        model = Model._from(self._api, answer)
        warn(model.warnings)
        return model

    def report(
        self,
        path: str | Path = "skerry-report.html",
        data: "Dataset | TableLike" = None,
        y: Any = None,
        *,
        target: str | None = None,
        columns: TableLike = None,
    ) -> Path:
        """Writes one HTML file for a reviewer. With fresh labelled rows, it has their audit."""
        if data is None:
            return self._api.save(self._route("report"), path)
        with self._labelled(data, y, target, columns) as rows:
            return self._api.save(self._route("report"), path, **rows)

    def rename(self, name: str | None) -> None:
        """Gives it a name, which the web page lists it by. None takes the name away."""
        self.name = self._api.patch(self._route(), {"name": name})["name"]

    def plot(self, limit: int = 0) -> "Figure":
        """The aim as the limit at that position moves, on this model's job."""
        return _plot(self._api, self.job, self.selection, limit)

    def plot_sides(self) -> "Figure":
        """A regression's front of `mean_under` against `mean_over`, as its margin moves."""
        return sides_figure(self)

    def download(self, path: str | Path) -> Path:
        """Writes the file that `skerry.load` reads, or a `.onnx`, `.sql` or `.txt` file."""
        wanted = FORMATS.get(Path(path).suffix.lower())
        return self._api.save(self._route("file"), path, format=wanted)

    def text(self) -> str:
        """The whole model in words, where printing it cuts a long one short."""
        return self._api.read(self._route("file"), format="text").decode()

    def sql(self) -> str:
        """One SQL expression over the table's columns, whose value is what `predict` gives."""
        return self._api.read(self._route("file"), format="sql").decode()

    def _predictions(
        self, data: "Dataset | TableLike", probabilities: bool, **reading: Any
    ) -> Predictions:
        if _fits_json(data):
            return self._ask(rows=data, probabilities=probabilities)
        with self._stored(data, **reading) as stored:
            return self._ask(dataset=stored.id, probabilities=probabilities)

    @contextmanager
    def _labelled(
        self, data: "Dataset | TableLike", y: Any, target: str | None, columns: TableLike
    ) -> Iterator[dict[str, Any]]:
        """The fields of a request that name the rows and their labels."""
        target = label_column(y, target)
        if y is not None and isinstance(data, Dataset):
            detail = "A stored data set has its own labels. Name their column in `target`."
            raise InvalidInput("invalid_value", detail, "y")
        with self._stored(beside(data, columns, self.features, self.job_features), y) as stored:
            yield {"dataset": stored.id, "target": target}

    @contextmanager
    def _stored(
        self, data: "Dataset | TableLike", y: Any = None, **reading: Any
    ) -> Iterator[Dataset]:
        """The rows as a data set. One that is uploaded for the purpose is deleted afterwards."""
        if isinstance(data, Dataset):
            yield data
            return
        stored = Dataset._upload(self._api, data, y, self.features, self.job_features, **reading)
        try:
            yield stored
        finally:
            stored.delete()

    def _ask(self, **request: Any) -> Predictions:
        answer = Predictions.model_validate(self._api.post(self._route("predict"), request))
        warn(answer.warnings)
        return answer

    def __repr__(self) -> str:
        return f"<Model {self.id} {self.family} of job {self.job}>"

    def __str__(self) -> str:
        return choice_summary(f"Model {self.id} from job {self.job}", self, self.outline)


def _plot(api: Api, job: str, selection: Selection, limit: int) -> "Figure":
    request = {"selection": selection.model_dump(mode="json"), "limit": limit}
    return LimitCurve._fetch(api, route("jobs", job, "curve"), request).plot()


def _fits_json(data: object) -> bool:
    """Plain rows need no upload. NaN, dates and the like go as a table, which keeps their type."""
    return isinstance(data, list) and all(
        isinstance(row, dict) and all(map(_is_json_value, row.values())) for row in data
    )


def _is_json_value(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)
