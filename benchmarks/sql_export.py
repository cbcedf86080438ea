"""Compares each SQL export with the server, in SQLite, DuckDB and PostgreSQL.

SKERRY_TEST_POSTGRES_URL=postgresql://… python -m benchmarks.sql_export
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import skerry
from benchmarks.databases import CONNECTIONS, evaluate
from benchmarks.onnx_export import FEATURES, GRADES, LIMITED, REVIEWED, SCORES, SEARCH, loans

TRAINING_ROWS, NEW_ROWS = 2_000, 10_000
QUOTED = {"town": 'the "town\'s" name', "income": "income ('000)", "debts": 'debts"; --'}


def table(n_rows: int, seed: int, *, is_new: bool = False) -> pd.DataFrame:
    """With quotes in names and levels, and rounded probabilities, which tie."""
    rows = loans(n_rows, seed, is_new=is_new)
    odds = np.exp(rows[list(SCORES)])
    rows[list(SCORES)] = odds.div(odds.sum(axis=1), axis=0).round(2)
    rows["town"] = rows.town.str.replace("Town", 'O\'Hara "on sea"')
    rows["owner"] = rows.owner.replace({"yes": "it's mine"})
    return rows.rename(columns=QUOTED)


def models(client: skerry.Client, rows: pd.DataFrame) -> Iterator[tuple[str, skerry.Model]]:
    features = [QUOTED.get(name, name) for name in FEATURES]
    small = {"name": "tree", "ranges": {"leaves": 12}}
    scores = {"name": "scores", "columns": dict(zip(GRADES, SCORES, strict=True))}
    trees = {"greedy `tree`": "tree", "searched `tree`": small}
    for name, family in (trees | {"`mlr`": "mlr", "`scores`": scores}).items():
        given = rows if family is scores else rows[[*features, "grade"]]
        job = client.submit(given, "grade", family, search=SEARCH)
        yield name, job.select(**LIMITED)
        yield f"{name}, an action", job.select(actions={"person's": 0.25})
        yield f"{name}, full rule", job.select(**REVIEWED)
    problem = {"kind": "tradeoff", "objectives": ["mse", "mae"]}
    for name, family in (trees | {"`linear`": "linear"}).items():
        given = rows[[*features, "worth"]]
        job = client.submit(given, "worth", family, problem=problem, search=SEARCH)
        yield f"{name}, regression", job.select()


def main() -> None:
    warnings.simplefilter("ignore", skerry.SkerryWarning)
    threadpool_limits(1)
    new = table(NEW_ROWS, 1, is_new=True)
    with skerry.Client.in_process() as client:
        stored = client.upload(new)
        print(f"| of {NEW_ROWS:,} rows | {' | '.join(CONNECTIONS)} | SQL, KB |")
        for name, model in models(client, table(TRAINING_ROWS, 0)):
            sql, expected, cells = model.sql(), model.predict(stored), [name]
            for database in CONNECTIONS:
                found = np.array(evaluate(database, sql, new[model.features]))
                agrees = (
                    found == expected if model.classes else np.isclose(found, expected, 0, 1e-5)
                )
                cells.append(f"{agrees.sum():,}")
            print("|", " | ".join([*cells, f"{len(sql) / 1e3:.1f}"]), "|", flush=True)


if __name__ == "__main__":
    main()
