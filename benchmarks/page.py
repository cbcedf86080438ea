"""How soon the web page is usable on a large front, in a real browser.

    python -m benchmarks.page [--members 250000] [--classes 6]

Needs `chromium` on the PATH. A first visit is from a new browser profile, to a server that has not
loaded the front yet.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.browsers import launch, seconds_until_painted
from benchmarks.server_process import ServerProcess
from skerry import Client

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

VIEW_SECONDS = 2
ANSWER_SECONDS = 1
COST_SAMPLES = 1_000
ROWS = 6_000


def large_job(client: Client, members: int, n_classes: int) -> str:
    """Nearly every candidate stays on such a front, so a few more than `members` are tried."""
    rng = np.random.default_rng(0)
    y = np.arange(ROWS) % n_classes
    x = rng.normal(size=(n_classes, 8))[y] * 0.8 + rng.normal(size=(ROWS, 8))
    table = {f"x{k}": column for k, column in enumerate(x.T)} | {"class": y}
    search = {"generations": round(1.05 * members / COST_SAMPLES), "cost_samples": COST_SAMPLES}
    job = client.submit(table, "class", "knn", search=search).wait(progress=False)
    assert job.result is not None
    print(f"A front of {job.result.front_size:,} members, {len(job.result.objectives)} objectives")
    return job.id


def until(page: "Page", act: Callable[[], object], selector: str) -> float:
    start = time.perf_counter()
    act()
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    return time.perf_counter() - start


def answers(page: "Page", box: str, texts: list[str]) -> list[float]:
    """From a key press to the preview or the refusal, with the pause for further typing."""
    field = page.get_by_label(box)
    answered = ".chooser:not([data-state=asking])"
    return [until(page, lambda text=text: field.fill(text), answered) for text in texts]  # type: ignore[misc]


def time_chooser(browser: "Browser", address: str) -> dict[str, tuple[list[float], float]]:
    page = browser.new_page()
    chooser = until(page, lambda: page.goto(f"{address}/choose"), "[data-state=ready]")
    limits = answers(page, "The limit on “0” taken for “1”", ["10", "5", "3", "2", "1"])
    costs = answers(page, "The cost of “2” taken for “1”", ["2", "5", "10", "20", "50"])
    demanding = answers(page, "The limit on “1” found", ["70", "80", "90", "95", "99"])
    return {
        "the chooser shows its first point": ([chooser], VIEW_SECONDS),
        "a limit is answered": (limits, ANSWER_SECONDS),
        "a cost with a limit is answered": (costs, ANSWER_SECONDS),
        "two limits are answered": (demanding, ANSWER_SECONDS),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=250_000)
    parser.add_argument("--classes", type=int, default=6)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server:
        job = large_job(Client(server.wait_until_ready().url), arguments.members, arguments.classes)
        address, chart = f"{server.url}/#/jobs/{job}", "[data-figure=pairs][data-drawn]"
        first, *later = seconds_until_painted(f"{address}/front", chart, visits=4)
        timings = {
            "the first chart is drawn, on a first visit": ([first], VIEW_SECONDS),
            "the first chart is drawn, on later visits": (later, VIEW_SECONDS),
        }
        with launch() as browser:
            timings |= time_chooser(browser, address)
    for claim, (seconds, most) in timings.items():
        verdict = "met   " if max(seconds) <= most else "MISSED"
        figures = f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
        print(f"{verdict} {claim} within {most} s: {figures}")
    return int(any(max(seconds) > most for seconds, most in timings.values()))


if __name__ == "__main__":
    sys.exit(main())
