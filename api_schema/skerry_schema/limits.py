"""The sizes past which a server refuses. Each is a setting, as `SKERRY_MAX_ROWS`."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = Field(2 * 2**30, description="One uploaded file.")
    max_unpacked_bytes: PositiveInt = Field(4 * 2**30, description="That file, decompressed.")
    max_rows: PositiveInt = Field(10_000_000, description="Rows of a table.")
    max_columns: PositiveInt = Field(10_000, description="Columns of a table.")
    max_cells: PositiveInt = Field(250_000_000, description="Rows × columns, read or encoded.")
    max_classes: PositiveInt = Field(50, description="Classes that a family is trained on.")
    max_score_classes: PositiveInt = Field(1_000, description="Classes of the family `scores`.")
    max_job_bytes: PositiveInt | None = Field(
        None, description="Memory for a job's rows and fits. By default, what the machine has."
    )
    max_candidates: PositiveInt = Field(100_000_000, description="Generations × cost samples.")
    max_batch_jobs: PositiveInt = Field(500, description="Jobs of one comparison.")
    max_comparison_bytes: PositiveInt = Field(2 * 2**30, description="Memory to rank fronts in.")
    max_queued_jobs: PositiveInt = Field(2_000, description="Jobs that one key has waiting.")
    max_json_bytes: PositiveInt = Field(32 * 2**20, description="A JSON request.")
    max_spec_bytes: PositiveInt = Field(2 * 2**20, description="The same, but for its rows.")
    max_json_depth: PositiveInt = Field(32, description="Nesting of a JSON request.")
    max_heavy_requests: PositiveInt = Field(3, description="Selections, reports and such at once.")
    max_heavy_waiting: PositiveInt = Field(64, description="Those that one key has waiting.")
    max_heavy_wait_seconds: PositiveFloat = Field(15, description="The wait for a turn at one.")
    max_heavy_seconds: PositiveFloat = Field(40, description="The work on one.")
    max_heavy_bytes: PositiveInt = Field(3 * 2**29, description="Memory for all of them together.")
