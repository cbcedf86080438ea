"""Time and memory of an upload at two sizes, and how the API answers meanwhile.

python -m benchmarks.upload [--rows 1000000] [--columns 50] [--format csv]
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.server_process import ServerProcess

WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}


def make_table(n_rows: int, n_columns: int) -> pa.Table:
    """Mostly floats, with some integers, categories and gaps."""
    rng = np.random.default_rng(0)

    def column(at: int) -> pa.Array:
        if at % 10 == 9:
            return pa.array(["red", "green", "blue"]).take(rng.integers(3, size=n_rows))
        if at % 10 == 8:
            return pa.array(rng.integers(1000, size=n_rows))
        return pa.array(rng.normal(size=n_rows).round(5), mask=rng.random(n_rows) < 0.01)

    return pa.table({f"c{at}": column(at) for at in range(n_columns)})


def upload(url: str, path: Path) -> int:
    with path.open("rb") as file:
        answer = httpx.post(f"{url}/v1/datasets", content=file, timeout=None, trust_env=False)
    return answer.raise_for_status().json()["rows"]


def measure(path: Path, folder: Path) -> dict[str, float]:
    """On a new server, so that its memory holds nothing of an earlier upload."""
    with ServerProcess(folder, role="api") as server, ThreadPoolExecutor(1) as pool:
        process = psutil.Process(server.process.pid)
        server.http.post("/v1/datasets", content="x,y\n1,2\n").raise_for_status()
        memory, waits = [process.memory_info().rss], []
        cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
        sending = pool.submit(upload, server.url, path)
        while not sending.done():
            asked = time.perf_counter()
            server.http.get("/v1/datasets").raise_for_status()
            waits.append(time.perf_counter() - asked)
            memory.append(process.memory_info().rss)
            time.sleep(0.05)
        return {
            "rows": sending.result(),
            "file MB": path.stat().st_size / 1e6,
            "seconds": time.perf_counter() - start,
            "CPU seconds": sum(process.cpu_times()[:2]) - cpu,
            "added MB": (max(memory) - memory[0]) / 1e6,
            "read p50 ms": 1000 * np.median(waits),
            "read p99 ms": 1000 * np.quantile(waits, 0.99),
            "read max ms": 1000 * max(waits),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--format", choices=WRITERS, default="csv")
    args = parser.parse_args()
    results = []
    for n_rows in (args.rows // 10, args.rows):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "table")
            WRITERS[args.format](make_table(n_rows, args.columns), path)
            results.append(measure(path, Path(scratch, "server")))
    small, large = results
    print(f"{'':14}{'small':>12}{'large':>12}{'ratio':>8}")
    for name in small:
        print(f"{name:14}{small[name]:12,.1f}{large[name]:12,.1f}{large[name] / small[name]:8.1f}")


if __name__ == "__main__":
    main()
