"""Fill the database's disk beside a running job, and recover through the API alone.

python -m benchmarks.disk FOLDER

FOLDER must be an empty file system of its own, of at most 1 GiB, since it is filled to the brim.
"""

import argparse
import io
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks.server_process import ServerProcess, wait_for, wait_until_final


def upload_noise(http: httpx.Client, size: int) -> httpx.Response:
    noise, file = np.random.default_rng().random((8, size // 64)), io.BytesIO()
    pyarrow.parquet.write_table(pa.table(list(noise), names=list("abcdefgh")), file)
    return http.post("/v1/datasets", content=file.getvalue())


def submit(http: httpx.Client, dataset: str, generations: int) -> str:
    spec = {
        "data": {"dataset": dataset, "target": "class"},
        "family": {"name": "knn"},
        "search": {"preset": "paper", "generations": generations},
    }
    return f"/v1/jobs/{http.post('/v1/jobs', json=spec).raise_for_status().json()['id']}"


def fill(path: Path) -> None:
    """As another program on the same disk would."""
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**16))


def trial(server: ServerProcess, folder: Path) -> dict[str, bool]:
    http, size = server.http, shutil.disk_usage(folder).total
    example = http.post("/v1/examples/three_classes").json()["id"]
    stored = []
    while (answer := upload_noise(http, size // 12)).is_success:
        stored.append(answer.json()["id"])
    checks = {f"upload {len(stored) + 1} is refused with 507": answer.status_code == 507}
    kept, cancelled = submit(http, example, 1_000_000), submit(http, example, 1_000_000)
    for job in (kept, cancelled):
        wait_for(lambda job=job: http.get(job).json()["progress"]["generations"])

    fill(folder / "other program")
    wait_for(lambda: "disk is full" in http.get("/readyz").text, seconds=30)
    wait_for(lambda: "disk is full" in (http.get(kept).json()["waiting_for"] or ""), seconds=60)
    checks["/readyz is 503, and the jobs wait in the queue"] = not http.get("/readyz").is_success
    checks["a new table gets 507"] = http.post("/v1/examples/three_classes").status_code == 507
    http.post(f"{cancelled}/cancel").raise_for_status()
    checks["a cancel works"] = wait_until_final(http, cancelled)["status"] == "cancelled"

    server.stop()
    http = server.start().http
    checks["the server restarts, and still says so"] = "disk is full" in http.get("/readyz").text
    deleted = [http.delete(f"/v1/datasets/{id}").status_code for id in stored[:-1]]
    checks[f"{len(deleted)} deletes work"] = set(deleted) == {204}
    server.wait_until_ready()
    wait_for(lambda: http.get(kept).json()["status"] == "running")
    http.post(f"{kept}/cancel").raise_for_status()
    checks["the other job resumes"] = bool(wait_until_final(http, kept)["result"])
    checks["a new job succeeds"] = bool(wait_until_final(http, submit(http, example, 20))["result"])
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not folder.is_mount() or any(folder.iterdir()) or shutil.disk_usage(folder).total > 2**30:
        parser.error(f"{folder} is not an empty file system of at most 1 GiB")
    with (
        tempfile.TemporaryDirectory() as logs,
        ServerProcess(Path(logs), data_dir=folder, checkpoint_seconds=0.5, max_cpus=1) as server,
    ):
        checks = trial(server.wait_until_ready(), folder)
    for check, has_passed in checks.items():
        print("yes" if has_passed else "NO ", check)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
