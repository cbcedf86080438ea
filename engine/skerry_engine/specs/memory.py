"""What a job needs of memory, so that it is refused before its search and not killed during it."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, MemoryFamily
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SERVER_BYTES = 3 * 2**29  # for the server and Ray, before they have any data
_TABLE_CELL_BYTES = 32  # the table, and the copies of it that are checked, encoded and sent on
_OUTPUT_BYTES = 160  # for each row and class: fits' gradients, and the outputs that are kept
_SCORE_BYTES = 24  # the same where nothing is fitted
_NEIGHBOUR_BYTES = 1_000  # for each row


def job_bytes(limits: Limits) -> int:
    """`max_job_bytes`, or what this machine can spare."""
    total = _machine_bytes()
    return limits.max_job_bytes or max(total - _SERVER_BYTES, total // 4)


def fit_bytes(dataset: Dataset, family: type[Family]) -> int:
    """An estimate for one fit of the last stage or, with no such stage, of the search."""
    rows, width = len(dataset.search), len(dataset.encoder.owner)
    fitted = rows if family.fits_all_rows or dataset.sample is None else len(dataset.sample)
    each = (_SCORE_BYTES if family.precalibrated else _OUTPUT_BYTES) * max(
        len(dataset.classes or ()) - 1, 1
    )
    if issubclass(family, MemoryFamily):
        each += 4 * width + _NEIGHBOUR_BYTES
    return rows * each + fitted * family.row_bytes(len(dataset.encoder.features), width)


def check_table(cells: int, limits: Limits) -> None:
    """Refuses tables that would not fit while they are prepared."""
    if (needed := _TABLE_CELL_BYTES * cells) > job_bytes(limits):
        raise _refusal(needed, limits, "Upload fewer rows or columns", "data.dataset")


def check_fits(cells: int, dataset: Dataset, family: type[Family], limits: Limits) -> None:
    """Refuses a job that could not run even one fit at a time. `cells` are its tables'."""
    held, fit = _TABLE_CELL_BYTES * cells, fit_bytes(dataset, family)
    if held + fit > job_bytes(limits):
        rows = int(len(dataset.search) * (job_bytes(limits) - held) / fit)
        most = min(rows * 9 // 10, family.max_rows) or 1  # the search itself would use them all
        cure = f"Set search.max_rows to {most:,} or less"
        raise _refusal(held + fit, limits, cure, "search.max_rows", max_rows=most)


def _refusal(needed: int, limits: Limits, cure: str, field: str, **context: int) -> Refusal:
    most = job_bytes(limits)
    return Refusal(
        "limit_exceeded",
        f"This job needs about {needed / 1e6:,.0f} MB of memory, and max_job_bytes allows "
        f"{most / 1e6:,.0f} MB. {cure}, or raise SKERRY_MAX_JOB_BYTES if the workers have more.",
        field,
        {"limit": "max_job_bytes", "max": most, "needed": needed} | context,
    )


@cache
def _machine_bytes() -> int:
    """Within a container's limit. No limit at all where the system does not say."""
    found = [2**62]
    with suppress(AttributeError, OSError, ValueError):
        found.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # "max" is no limit
            found.append(int(Path(path).read_text()))
    return min(found)
