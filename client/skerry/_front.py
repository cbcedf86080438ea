"""A front, in arrays."""

from typing import TYPE_CHECKING, Any

from skerry._errors import InvalidInput
from skerry._packages import needs_packages
from skerry_schema.errors import suggestion

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa


class Front:
    """One row for each member: `member`, the objectives, then what else the problem reports."""

    def __init__(self, table: "pa.Table", objectives: list[str]) -> None:
        self._table = table
        self.objectives = objectives
        self.columns: list[str] = table.column_names

    @property
    def values(self) -> "np.ndarray":
        """Members by objectives, in their natural sign, and NaN where undefined."""
        import numpy as np

        return np.column_stack([self[name] for name in self.objectives]).astype(float, copy=False)

    def __getitem__(self, column: str) -> "np.ndarray":
        if column not in self.columns:
            detail = f"The front has no column {column!r}. {suggestion(str(column), self.columns)}"
            raise InvalidInput("unknown_column", detail)
        return self._table[column].to_numpy()

    def __len__(self) -> int:
        return self._table.num_rows

    @needs_packages("A pandas frame")
    def to_pandas(self) -> Any:
        return self._table.to_pandas()

    @needs_packages("A Polars frame")
    def to_polars(self) -> Any:
        import polars

        return polars.from_arrow(self._table)

    def __repr__(self) -> str:
        return f"<Front: {len(self):,} members, {len(self.objectives)} objectives>"
