"""The sizes past which a server refuses. Each is a setting, as `SKERRY_MAX_ROWS`."""

from pydantic import BaseModel, Field, PositiveInt


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = Field(2 * 2**30, description="One uploaded file.")
    max_unpacked_bytes: PositiveInt = Field(4 * 2**30, description="That file, decompressed.")
    max_rows: PositiveInt = Field(10_000_000, description="Rows of a table.")
    max_columns: PositiveInt = Field(10_000, description="Columns of a table.")
    max_cells: PositiveInt = Field(250_000_000, description="Rows × columns, read or encoded.")
    max_classes: PositiveInt = Field(50, description="Classes of a target.")
    max_candidates: PositiveInt = Field(100_000_000, description="Generations × cost samples.")
    max_batch_jobs: PositiveInt = Field(500, description="Jobs of one comparison.")
    max_comparison_bytes: PositiveInt = Field(2 * 2**30, description="Memory to rank fronts in.")
    max_queued_jobs: PositiveInt = Field(2_000, description="Jobs that one key has waiting.")
    max_json_bytes: PositiveInt = Field(32 * 2**20, description="A JSON request.")
    max_json_depth: PositiveInt = Field(32, description="Nesting of a JSON request.")
