"""Compares each family's ONNX export with the server, and times one row beside `skerry.load`.

python -m venv ort && ort/bin/pip install onnxruntime numpy
python -m benchmarks.onnx_export ort
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import skerry
from benchmarks.server_process import ServerProcess

TRAINING_ROWS, NEW_ROWS, TIMED_ROWS = 2_000, 10_000, 50
SEARCH = {"generations": 1, "islands": 1}
GRADES = np.array(["bad", "fair", "good"])
SCORES = {f"p_{grade}": at for at, grade in enumerate(GRADES)}
FEATURES = ["amount", "age", "income", "debts", "opened", "town", "plan", "owner"]
LIMITED = {"limits": [{"true": "bad", "predicted": "good", "max": 0.05}]}
REVIEWED = {
    "actions": {"review": 30},
    "costs": {"bad": {"good": "amount", "fair": 80}, "good": {"bad": 100, "fair": 50}},
    "by": "plan",
    "rule_by_group": True,
    "limits": [{"true": "good", "predicted": "bad", "max": 0.1, "each_group": True}],
}


def loans(n_rows: int, seed: int, *, is_new: bool = False) -> pd.DataFrame:
    """A tenth of each of five columns is missing. New rows have unseen towns and plans."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": rng.lognormal(5, 1, n_rows).round(2),
            "age": rng.integers(18, 80, n_rows).astype(float),
            "income": rng.lognormal(10, 0.5, n_rows).round(),
            "debts": rng.poisson(1, n_rows).astype(float),
            "opened": pd.to_datetime(rng.integers(16_000, 20_000, n_rows), unit="D"),
            "town": rng.choice([f"Town {at}" for at in range(14 if is_new else 12)], n_rows),
            "plan": rng.choice(["basic", "plus", "gold", "new"][: 4 if is_new else 3], n_rows),
            "owner": rng.choice(["yes", "no"], n_rows),
        }
    )
    worth = (
        np.log(table.income) * 2 - 20 - table.debts + np.sin(table.age / 10) + table.owner.eq("yes")
    )
    logits = np.outer(worth, [-1.5, 0, 1.5])
    table["grade"] = GRADES[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    table["worth"] = worth + rng.normal(0, 0.5, n_rows)
    for column, at in SCORES.items():
        table[column] = logits[:, at]
    for column in ("age", "income", "debts", "opened", "town"):
        table[column] = table[column].mask(rng.random(n_rows) < 0.1)
    return table


def save_inputs(table: pd.DataFrame, path: Path) -> None:
    """As the export takes them: doubles with NaN, seconds since 1970, and text."""
    table = table.assign(opened=(table.opened - pd.Timestamp(0)).dt.total_seconds())
    columns = {
        name: values.to_numpy() if values.dtype == float else np.array(values.fillna(""), str)
        for name, values in table.items()
    }
    np.savez(path, **columns)


def models(client: skerry.Client, table: pd.DataFrame) -> Iterator[tuple[str, skerry.Model]]:
    for family in client.families():
        if family.name == "scores":
            columns = dict(zip(GRADES, SCORES, strict=True))
            spec = {"name": "scores", "columns": columns, "score_type": "margins"}
            job = client.submit(table, "grade", spec, search=SEARCH)
        elif "classification" in family.tasks:
            job = client.submit(table[[*FEATURES, "grade"]], "grade", family.name, search=SEARCH)
        if "classification" in family.tasks:
            yield f"`{family.name}`", job.select(**LIMITED)
            yield f"`{family.name}`, full rule", job.select(**REVIEWED)
        if "regression" in family.tasks:
            problem = {"kind": "tradeoff", "objectives": ["mse", "mae"]}
            rows = table[[*FEATURES, "worth"]]
            job = client.submit(rows, "worth", family.name, problem=problem, search=SEARCH)
            yield f"`{family.name}`, regression", job.select()


def loaded_seconds(path: Path, table: pd.DataFrame) -> float:
    estimator, seconds = skerry.load(path), []
    for at in range(TIMED_ROWS):
        row = table.iloc[at : at + 1][estimator.feature_names_in_]
        started = time.thread_time()
        estimator.predict(row)
        seconds.append(time.thread_time() - started)
    return median(seconds)


def main() -> None:
    runtime = [
        Path(sys.argv[1], "bin", "python"),
        "-I",
        Path(__file__).with_name("onnx_runtime.py"),
    ]
    warnings.simplefilter("ignore", skerry.SkerryWarning)
    threadpool_limits(1)
    new = loans(NEW_ROWS, 1, is_new=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ServerProcess(Path(scratch), max_cpus=1) as server,
        skerry.Client(server.wait_until_ready().url) as client,
    ):
        folder, stored = Path(scratch), client.upload(new)
        save_inputs(new, folder / "rows.npz")
        print("| model | rows that agree | ONNX, ms | `skerry.load`, ms | ONNX file, KB |")
        for name, model in models(client, loans(TRAINING_ROWS, 0)):
            exported = model.download(folder / "model.onnx")
            answer = json.loads(subprocess.check_output([*runtime, exported, folder / "rows.npz"]))
            found, expected = np.array(answer["outputs"][0]), model.predict(stored)
            agrees = found == expected if model.classes else np.isclose(found, expected, 1e-9, 0)
            seconds = (
                answer["seconds"],
                loaded_seconds(model.download(folder / "model.skerry"), new),
            )
            figures = [f"{agrees.sum():,} of {NEW_ROWS:,}", *(f"{1e3 * s:.2f}" for s in seconds)]
            print(
                "|",
                " | ".join([name, *figures, f"{exported.stat().st_size / 1e3:,.0f}"]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
