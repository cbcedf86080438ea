"""What the readers of every format share: options, limits, scratch space and warnings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow as pa

from skerry_schema.datasets import ReadOptions
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_service.config.enforcement import limit_error

Columns = list[tuple[str, pa.Array | pa.ChunkedArray]]


@dataclass
class Upload:
    options: ReadOptions
    limits: Limits
    scratch: Path
    warnings: list[str] = field(default_factory=list)
    # The words that stood for a missing number, as NA.
    missing_tokens: set[str] = field(default_factory=set)
    # By position, the text of the columns of numbers that `Table` keeps as written too.
    written: dict[int, pa.Array] = field(default_factory=dict)
    encoding: str | None = None

    def connect(self) -> duckdb.DuckDBPyConnection:
        """A database in memory that loads no extension and opens only the scratch files."""
        no_extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        spill = str(self.scratch / "spill")
        connection = duckdb.connect(config={**no_extensions, "temp_directory": spill})
        connection.execute("SET allowed_directories = ?", [[str(self.scratch)]])
        connection.execute("SET enable_external_access = false")
        connection.execute("SET enable_progress_bar = false")
        return connection

    def gather(
        self, batches: Iterable[pa.RecordBatch], schema: pa.Schema, width: int, spare_rows: int = 0
    ) -> pa.Table:
        """Stops at a limit without reading on. `spare_rows` allows for a header and titles."""
        kept, n_rows, n_bytes = [], -spare_rows, 0
        for batch in batches:
            kept.append(batch)
            n_rows, n_bytes = n_rows + batch.num_rows, n_bytes + batch.nbytes
            self.check_shape(n_rows, width)
            self.check_bytes(n_bytes)
        return pa.Table.from_batches(kept, schema)

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        counts = {"columns": n_columns, "rows": n_rows, "cells": n_rows * n_columns}
        for unit, count in counts.items():
            if count > getattr(self.limits, f"max_{unit}"):
                what = f"The table has {count:,} {unit} or more"
                raise limit_error(self.limits, f"max_{unit}", what, f"Upload fewer {unit}.")

    def check_bytes(self, n_bytes: int) -> None:
        if n_bytes > self.limits.max_unpacked_bytes:
            what, cure = f"The file unpacks to {n_bytes:,} bytes or more", "Upload less of it."
            raise limit_error(self.limits, "max_unpacked_bytes", what, cure, "too_large")


def batch_rows(n_columns: int) -> int:
    """Few enough that a table past a limit is refused before much of it is in memory."""
    return int(min(max(2**22 / (n_columns + 1), 2**10), 2**16))


def unreadable(detail: str, option: str | None = None) -> Refusal:
    return Refusal("unreadable_table", detail, option)
