"""A downloaded model, used in this process with no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from skerry._errors import InvalidInput, error_for, warn
from skerry._packages import needs_packages
from skerry._tables import TableLike, as_array, to_arrow
from skerry_schema.errors import Refusal

if TYPE_CHECKING:
    import numpy as np

    from skerry_engine.data.table import Table
    from skerry_engine.models.predictor import Predictor


@needs_packages("Loading a model file")
def load(path: str | Path) -> "Estimator":
    """Reads a file written by `Model.download`. The file holds no code, and none is run."""
    from skerry_engine.formats.model import read_model

    with _as_sdk_errors():
        return Estimator(read_model(Path(path).expanduser().read_bytes()))


class Estimator:
    """A fitted model in the style of scikit-learn.

    `predict` applies the chosen costs, so it is not the class with the largest `predict_proba`.
    """

    def __init__(self, predictor: "Predictor") -> None:
        import numpy as np

        self._predictor = predictor
        self.feature_names_in_ = np.array(predictor.features, dtype=object)
        if predictor.classes is not None:
            self.classes_ = np.array(predictor.classes.labels)
            self.cost_matrix_ = predictor.cost_matrix

    def predict(self, X: TableLike) -> "np.ndarray":
        """One label, action or number for each row. Columns are matched by name."""
        with _as_sdk_errors():
            predictions, warnings = self._predictor.predict_with_warnings(self._table(X))
        warn(warnings)
        return as_array(predictions, self._predictor.rule.actions if self._predictor.rule else ())

    def predict_proba(self, X: TableLike) -> "np.ndarray":
        """Rows by classes, in the order of `classes_`."""
        with _as_sdk_errors():
            table = self._table(X)
            warn(self._predictor.encoder.warnings(table))
            return self._predictor.probabilities(table)

    @needs_packages("An ONNX export")
    def to_onnx(self, path: str | Path) -> Path:
        """Writes the whole model, from raw columns to decision, for any ONNX runtime."""
        from skerry_engine.export.model import to_onnx

        file = Path(path).expanduser()
        with _as_sdk_errors():
            file.write_bytes(to_onnx(self._predictor))
        return file

    def _table(self, data: TableLike) -> "Table":
        from skerry_engine.data.table import Table

        if isinstance(data, str | Path):
            raise InvalidInput(
                "invalid_value",
                "A loaded model takes tables in memory. Read the file into a data frame, "
                "or run `skerry predict MODEL FILE`.",
            )
        return Table.from_frame(to_arrow(data, self._predictor.features))

    def __repr__(self) -> str:
        return f"<Estimator of {len(self.feature_names_in_)} features>"


@contextmanager
def _as_sdk_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise error_for(refusal.problem()) from None
