"""The outputs of a user's own model as a table, each column bound to its class by label."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skerry._api import plain
from skerry._errors import InvalidInput
from skerry._tables import TableLike, to_arrow
from skerry_schema.base import text_of
from skerry_schema.errors import quoted

if TYPE_CHECKING:
    import pyarrow as pa


def bind_scores(y_score: TableLike, classes: Any) -> tuple["pa.Table", dict[str, str]]:
    """The scores as a table, and the column that holds each label's."""
    table = to_arrow(y_score)
    names = table.column_names
    if classes is None:
        raise InvalidInput("invalid_value", "Give `classes`, as `model.classes_`.", "classes")
    labels = [text_of(label) for label in plain(list(classes))]
    if len(set(labels)) != len(labels):
        raise InvalidInput("invalid_value", f"`classes` repeats a label: {quoted(labels)}.")
    if len(names) == 1 and len(labels) == 2:
        return table, {labels[1]: names[0]}
    if len(names) != len(labels):
        detail = f"The scores have {len(names)} columns for {len(labels)} classes."
        raise InvalidInput("invalid_value", detail, "classes")
    return table, dict(zip(labels, _in_order_of(classes, labels, names), strict=True))


def _in_order_of(classes: Any, labels: list[str], names: Sequence[str]) -> Sequence[str]:
    """Columns that are named after the classes go by their names, whatever their order."""
    for texts in ([str(label) for label in classes], labels):  # True in pandas, true in JSON
        if set(texts) == set(names):
            return texts
    return names
