"""A downloaded model, used in this process with no server."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from skerry._audit import Audit
from skerry._choices import choice_summary
from skerry._errors import InvalidInput, as_sdk_errors, warn
from skerry._options import SelectionOptions, selection_of
from skerry._packages import needs_packages
from skerry._plots import sides_figure
from skerry._tables import TableLike, as_array, beside, label_column, to_arrow, with_target
from skerry_schema.errors import quoted
from skerry_schema.selections import Choice, Method

if TYPE_CHECKING:
    import numpy as np
    from plotly.graph_objects import Figure
    from sklearn.utils import Tags

    from skerry_engine.auditing.rows import LabelledRows
    from skerry_engine.data.table import Table
    from skerry_engine.models.predictor import Predictor


@needs_packages("Loading a model file")
def load(path: str | Path | bytes) -> "Estimator":
    """Reads a file written by `Model.download`, or its bytes. It holds no code, and none is run."""
    from skerry_engine.formats.model import read_model

    data = path if isinstance(path, bytes) else Path(path).expanduser().read_bytes()
    with as_sdk_errors():
        return Estimator(read_model(data))


load.__module__ = "skerry"  # pickles name it, so by the name that will stay


class Report(Choice):
    """A model's selection, its rule and its figures. Printing it gives a summary."""

    def plot_sides(self) -> "Figure":
        """A regression's front of `mean_under` against `mean_over`, as its margin moves."""
        return sides_figure(self)

    def __repr__(self) -> str:
        return f"<Report of {self.family}>"

    def __str__(self) -> str:
        return choice_summary("Model", self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class Estimator:
    """A fitted scikit-learn estimator that stays fitted, as a `FrozenEstimator` does.

    `predict` applies the chosen costs, so it is not the class with the largest `predict_proba`.
    It has no base class, since importing scikit-learn takes longer than loading a model.
    """

    def __init__(self, predictor: "Predictor") -> None:
        import numpy as np

        self._predictor = predictor
        self.feature_names_in_ = np.array(predictor.features, dtype=object)
        self.n_features_in_ = len(predictor.features)
        # A file of 0.1.0 has neither.
        self.report_ = Report(**dict(predictor.choice)) if predictor.choice else None
        self.selection_ = predictor.choice.selection if predictor.choice else None
        if predictor.classes is not None:
            self.classes_ = np.array(predictor.classes.labels)
            self.cost_matrix_ = predictor.cost_matrix

    def fit(self, X: TableLike, y: Any = None, **params: Any) -> Self:
        """Changes nothing. `retune` sets the rule afresh."""
        return self

    def predict(self, X: TableLike, *, columns: TableLike = None) -> "np.ndarray":
        """As `Model.predict`."""
        with as_sdk_errors():
            table = self._table(X, columns=columns)
            predictions, warnings = self._predictor.predict_with_warnings(table)
        warn(warnings)
        return as_array(predictions, self._predictor.rule.actions if self._predictor.rule else ())

    def predict_proba(self, X: TableLike, *, columns: TableLike = None) -> "np.ndarray":
        """Rows by classes, in the order of `classes_`."""
        with as_sdk_errors():
            table = self._table(X, columns=columns)
            warn(self._predictor.encoder.warnings(table))
            return self._predictor.probabilities(table)

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that get their own class or, for a regression, R²."""
        from sklearn.metrics import r2_score

        if self._predictor.classes is None:
            return float(r2_score(y, self.predict(X), sample_weight=sample_weight))
        return share_right(y, self.predict(X), sample_weight)

    def audit(
        self,
        data: TableLike,
        y: Any = None,
        *,
        target: str | None = None,
        columns: TableLike = None,
    ) -> Audit:
        """As `Model.audit`."""
        from skerry_engine.auditing.audit import audit

        with as_sdk_errors():
            found = audit(self._predictor, self._labelled(data, y, target, columns))
        assert self.report_ is not None
        return Audit._of(self.report_, found.model_dump())

    def retune(
        self,
        data: TableLike,
        y: Any = None,
        *,
        target: str | None = None,
        columns: TableLike = None,
        method: Method | None = None,
        **options: Unpack[SelectionOptions],
    ) -> "Estimator":
        """As `Model.retune`. `save` writes the new model's file."""
        from skerry_engine.auditing.retune import retune

        selection = selection_of({"method": method, **options}) if method or options else None
        with as_sdk_errors():
            new = Estimator(
                retune(self._predictor, self._labelled(data, y, target, columns), selection)
            )
        warn(new.report_.warnings if new.report_ else ())
        return new

    def save(self, path: str | Path) -> Path:
        """Writes the file that `skerry.load` reads, or a `.onnx`, `.sql` or `.txt` file."""
        if (file := Path(path).expanduser()).suffix.lower() == ".onnx":
            return self.to_onnx(file)
        write = {".sql": self.sql, ".txt": self.text}.get(file.suffix.lower())
        file.write_bytes(write().encode() if write else self._file())
        return file

    def text(self) -> str:
        """As `Model.text`."""
        from skerry_engine.readable.outline import outline_of

        return outline_of(self._predictor).text

    @needs_packages("An SQL export")
    def sql(self) -> str:
        """As `Model.sql`."""
        from skerry_engine.readable.sql.model import to_sql

        with as_sdk_errors():
            return to_sql(self._predictor)

    @needs_packages("An ONNX export")
    def to_onnx(self, path: str | Path) -> Path:
        """Writes the whole model, from raw columns to decision, for ONNX Runtime."""
        from skerry_engine.export.model import to_onnx

        file = Path(path).expanduser()
        with as_sdk_errors():
            file.write_bytes(to_onnx(self._predictor))
        return file

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """None: nothing about it can be set."""
        return {}

    def set_params(self, **params: Any) -> Self:
        if params:
            detail = f"A loaded model has no parameter {quoted(params)}. Use `retune`."
            raise InvalidInput("invalid_value", detail)
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        has_classes = self._predictor.classes is not None
        return Tags(
            estimator_type="classifier" if has_classes else "regressor",
            target_tags=TargetTags(required=False),
            classifier_tags=ClassifierTags() if has_classes else None,
            regressor_tags=None if has_classes else RegressorTags(),
            input_tags=InputTags(sparse=True, categorical=True, string=True, allow_nan=True),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """As its file, which every later release reads."""
        return load, (self._file(),)

    def _file(self) -> bytes:
        from skerry_engine.formats.model import write_model

        return write_model(self._predictor)

    def _labelled(
        self, data: TableLike, y: Any, target: str | None, columns: TableLike
    ) -> "LabelledRows":
        from skerry_engine.auditing.tables import read_rows

        target = label_column(y, target)
        return read_rows(self._predictor, self._table(data, y, columns), target)

    def _table(self, data: TableLike, y: Any = None, columns: TableLike = None) -> "Table":
        from skerry_engine.data.table import Table

        if isinstance(data, str | Path):
            raise InvalidInput(
                "invalid_value",
                "A loaded model takes tables in memory. Read the file into a data frame, "
                "or run `skerry predict MODEL FILE`.",
            )
        if isinstance(data, Table):  # as the command line has read it
            return data
        names = self._predictor.features, self.report_.job_features if self.report_ else None
        table = to_arrow(beside(data, columns, *names), *names)
        return Table.from_frame(table if y is None else with_target(table, y))

    def __repr__(self) -> str:
        return f"<Estimator of {len(self.feature_names_in_)} features>"

    def __str__(self) -> str:
        from skerry_engine.readable.outline import outline_of

        outline = outline_of(self._predictor, short=True)
        return choice_summary("Model", self.report_, outline) if self.report_ else outline.text

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def share_right(y: Any, decisions: "np.ndarray", sample_weight: Any) -> float:
    """scikit-learn's accuracy, which can't take an action's name among classes that are numbers."""
    import numpy as np
    from sklearn.metrics import accuracy_score

    if decisions.dtype != object:
        return float(accuracy_score(y, decisions, sample_weight=sample_weight))
    return float(np.average(np.ravel(y) == decisions, weights=sample_weight))
