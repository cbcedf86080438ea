"""One line that redraws itself, in a terminal and in a notebook alike."""

import shutil
import sys

from skerry._text import number, printable
from skerry_schema.jobs import Job

BAR_WIDTH = 20


class ProgressLine:
    def __init__(self, shown: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules
        self._file = sys.stdout if in_notebook else sys.stderr
        self.shown = (in_notebook or self._file.isatty()) if shown is None else shown
        self._width = 0

    def show(self, share: float, text: str) -> None:
        from rich.cells import set_cell_size

        done = round(share * BAR_WIDTH)
        line = f"{'█' * done}{'░' * (BAR_WIDTH - done)} {share:4.0%}  {printable(text)}"
        # A line that wraps could not be drawn over.
        self._width = shutil.get_terminal_size((110, 24)).columns - 1
        print("\r" + set_cell_size(line, self._width), end="", file=self._file, flush=True)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=self._file, flush=True)


def share_done(job: Job) -> float:
    if job.progress.share is not None:
        return job.progress.share
    return min(job.progress.generations / max(job.progress.total_generations, 1), 1.0)


def in_brief(job: Job) -> str:
    name, progress = job.spec.family.label or job.spec.family.name, job.progress
    if progress.value is None:
        return name
    return f"{name} {progress.measure} {number(progress.value, progress.log10)}"


def in_full(job: Job) -> str:
    progress = job.progress
    if job.status == "queued":
        return f"{in_brief(job)} is queued. {job.waiting_for or ''}"
    parts = [in_brief(job), f"front {progress.front_size:,}"]
    if progress.stage == "all_rows":
        parts.append("fitting on all rows")
    if progress.seconds_left is not None:
        left = progress.seconds_left
        parts.append(f"{max(left, 1):.0f} s left" if left else "scoring the front")
    return " · ".join([*parts, f"{progress.candidates_per_second:,.0f} candidates/s"])
