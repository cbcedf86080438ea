"""`/healthz` and the server's memory beside the largest requests that the limits allow.

python -m benchmarks.large_requests [--scale 1]
"""

import argparse
import io
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.server_process import ServerProcess, wait_until_final

CLASSES = 50
JSON = {"Content-Type": "application/json"}
Request = tuple[str, str, str, bytes | None]  # its name, method, path and body


def table(rows: int) -> bytes:
    rng, file = np.random.default_rng(0), io.BytesIO()
    y = np.arange(rows) % CLASSES
    a, b = (np.array([y % 7, y // 7]) + rng.normal(0, 0.6, (2, rows))).round(2)
    pyarrow.csv.write_csv(pa.table({"a": a, "b": b, "class": y}), file)
    return file.getvalue()


def requests(http: httpx.Client, scale: float) -> Iterator[Request]:
    def create(path: str, **options: Any) -> str:
        return http.post(path, **options).raise_for_status().json()["id"]

    data = {"dataset": create("/v1/datasets", content=table(5000)), "target": "class"}
    search = {"generations": max(4, int(60 * scale)), "cost_samples": 200}
    spec = {"data": data, "family": {"name": "mlr"}, "search": search}
    job = f"/v1/jobs/{create('/v1/jobs', json=spec)}"
    size = wait_until_final(http, job, 1800)["result"]["front_size"]
    print(f"A front of {size:,} members on {CLASSES} classes.")
    yield "the front as JSON", "GET", f"{job}/front?limit=100000", None
    for kind in ("csv", "parquet"):
        yield f"the front as {kind}", "GET", f"{job}/front?format={kind}", None
    yield "its figures", "GET", f"{job}/figures", None
    yield "its report", "GET", f"{job}/report", None
    yield "a selection", "POST", f"{job}/selections", b'{"method": "min_cost"}'

    model = f"/v1/models/{create(f'{job}/selections', json={'method': 'farthest'})}"
    for _ in range(int(100 * scale)):
        create(f"{job}/selections", json={"method": "member", "member": 0})
    yield "a list of models", "GET", "/v1/models?limit=1000", None
    long = table(rows := int(1_000_000 * scale))
    yield f"an upload of {rows:,} rows", "POST", "/v1/datasets", long
    stored = {"dataset": create("/v1/datasets", content=long), "probabilities": True}
    yield "their probabilities", "POST", f"{model}/predict", json.dumps(stored).encode()
    body = b'{"rows":[' + b",".join([b'{"a":1,"b":2}'] * int(2_390_000 * scale)) + b"]}"
    yield f"predictions for {len(body) >> 20} MiB of JSON", "POST", f"{model}/predict", body


def send(url: str, request: Request) -> int:
    _, method, path, body = request
    headers = {} if path == "/v1/datasets" else JSON
    options = {"content": body, "headers": headers, "timeout": 900, "trust_env": False}
    with httpx.stream(method, url + path, **options) as response:
        return sum(map(len, response.raise_for_status().iter_raw()))


def measure(server: ServerProcess, request: Request) -> float:
    """Send it twice at once. Returns the seconds of the slowest `/healthz` meanwhile."""
    process, slowest = psutil.Process(server.process.pid), 0.0
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(send, server.url, request) for _ in range(2)]
        while not all(answer.done() for answer in answers):
            start = time.perf_counter()
            server.http.get("/healthz").raise_for_status()
            slowest = max(slowest, time.perf_counter() - start)
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    size = max(answer.result() for answer in answers)
    grown = (peak - before) / 1e6
    print(f"| {request[0]} | {size / 1e6:.1f} MB | {grown:.0f} MB | {slowest:.2f} s |", flush=True)
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="below 1, smaller requests")
    scale = parser.parse_args().scale
    print("Each row: two requests at once, one answer's size, memory gained, slowest /healthz.")
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server:
        http = server.wait_until_ready().http
        slowest = max(measure(server, request) for request in requests(http, scale))
    sys.exit(slowest >= 1)


if __name__ == "__main__":
    main()
