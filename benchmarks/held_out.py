"""How default jobs do on rows that they never saw.

    python benchmarks/held_out.py DATA_FOLDER [--only real shuffled ripley] [--families mlr svm]

The folder holds NAME.train.csv and NAME.test.csv for vehicle and satimage, labelled by `class`.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from skerry import Client
from skerry_schema.jobs import JobResult

BEST_G = {"vehicle": 0.60, "satimage": 0.58}
MLR_G_ON_VEHICLE = 0.38
SHUFFLED_G = {2: 0.1, 4: 0.01}  # by number of classes
AUC_GAP = 0.02

RIPLEY_CENTRES = np.array([[(-0.7, 0.3), (0.3, 0.3)], [(-0.3, 0.7), (0.4, 0.7)]])
RIPLEY_VARIANCE = 0.03

Columns = dict[str, np.ndarray]


def run(client: Client, family: str, train: Path | Columns, test: Path | Columns) -> JobResult:
    result = client.submit(train, "class", family, test_dataset=test).wait(progress=False).result
    assert result is not None
    return result


def held_out_g(client: Client, family: str, train: Path | Columns, test: Path | Columns) -> float:
    result = run(client, family, train, test)
    searched, held_out = (result.scores[split]["G"].value or 0.0 for split in ("search", "test"))
    assert result.usage is not None
    cpu = result.usage.island_cpu_seconds + result.usage.archive_cpu_seconds
    timing = f"{result.usage.seconds:7.1f} s {cpu:7.1f} CPU-s"
    print(f"  {family:<18} search G {searched:.4f}  test G {held_out:.4f} {timing}", flush=True)
    return held_out


def verdict(claim: str, value: float, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'} {claim}: {value:.4f}\n", flush=True)
    return met


def real(client: Client, families: list[str], folder: Path) -> list[bool]:
    verdicts = []
    for name, least in BEST_G.items():
        print(name)
        train, test = (folder / f"{name}.{split}.csv" for split in ("train", "test"))
        scores = {family: held_out_g(client, family, train, test) for family in families}
        best = max(scores.values())
        verdicts.append(verdict(f"best test G on {name} ≥ {least}", best, best >= least))
        if name == "vehicle" and "mlr" in scores:
            claim, g = f"mlr's test G on vehicle ≥ {MLR_G_ON_VEHICLE}", scores["mlr"]
            verdicts.append(verdict(claim, g, g >= MLR_G_ON_VEHICLE))
    return verdicts


def shuffled(client: Client, families: list[str]) -> list[bool]:
    verdicts = []
    for n_classes, most in SHUFFLED_G.items():
        print(f"shuffled labels, {n_classes} classes")
        rng = np.random.default_rng(n_classes)
        train, test = (noise(n_classes, rows, rng) for rows in (250, 1000))
        worst = max(held_out_g(client, family, train, test) for family in families)
        verdicts.append(verdict(f"every test G < {most}", worst, worst < most))
    return verdicts


def noise(n_classes: int, rows_a_class: int, rng: np.random.Generator) -> Columns:
    labels = rng.permutation(n_classes * rows_a_class) % n_classes
    return {f"x{k}": rng.standard_normal(len(labels)) for k in range(10)} | {"class": labels}


def ripley(client: Client) -> list[bool]:
    print("Ripley's mixture: 250 rows to search on, 20,000 fresh ones")
    gaps = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        train, test = mixture(250, rng), mixture(20_000, rng)
        models = run(client, "rbf", train, test).models or []
        chosen = max(models, key=lambda model: model.auc["search"] or 0.0)
        auc, bayes = chosen.auc["test"] or 0.0, bayes_auc(test)
        print(f"  seed {seed}  rbf AUC {auc:.4f}  Bayes AUC {bayes:.4f}", flush=True)
        gaps.append(bayes - auc)
    return [verdict(f"largest gap to Bayes ≤ {AUC_GAP}", max(gaps), max(gaps) <= AUC_GAP)]


def mixture(rows: int, rng: np.random.Generator) -> Columns:
    labels = rng.permutation(rows) % 2
    points = rng.normal(RIPLEY_CENTRES[labels, rng.integers(2, size=rows)], RIPLEY_VARIANCE**0.5)
    return {"x1": points[:, 0], "x2": points[:, 1], "class": labels}


def bayes_auc(table: Columns) -> float:
    offsets = np.column_stack([table["x1"], table["x2"]])[:, None, None] - RIPLEY_CENTRES
    densities = np.exp(-np.square(offsets).sum(axis=3) / (2 * RIPLEY_VARIANCE)).sum(axis=2)
    return float(roc_auc_score(table["class"], densities[:, 1] / densities.sum(axis=1)))


def learning_classifiers(client: Client) -> list[str]:
    offered = client.families()
    return [f.name for f in offered if "classification" in f.tasks and f.name != "scores"]


def main() -> int:
    parts = ["real", "shuffled", "ripley"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--families", nargs="+")
    arguments = parser.parse_args()
    verdicts = []
    with Client.local() as client:
        families = arguments.families or learning_classifiers(client)
        if "real" in arguments.only:
            verdicts += real(client, families, arguments.data)
        if "shuffled" in arguments.only:
            verdicts += shuffled(client, families)
        if "ripley" in arguments.only:
            verdicts += ripley(client)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
