"""Accuracy against complexity: the noisy sine, feature selection, and Freitas's approaches."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Bench, Line

SUBSETS = {"kind": "tradeoff", "objectives": ["error_rate", "n_features"]}


def sine(bench: Bench) -> Iterator[Line]:
    x, runs, errors = np.arange(63) / 10, [], []
    for seed in range(10):
        train, validation = (bench.client.example("noisy_sine", seed=2 * seed + i) for i in (0, 1))
        run = bench.run(
            train,
            {"name": "mlp", "hidden": 50},
            "target",
            validation_dataset=validation,
            problem={"kind": "tradeoff", "objectives": ["mse", "weight_norm"]},
            search={"preset": "paper", "seed": seed},
        )
        models = [run.job.select("best_validation", ensemble=n) for n in (1, 10)]
        models.append(run.job.select("member", member=run.result.front_size - 1))
        errors.append([np.sqrt(np.mean((m.predict({"x": x}) - np.sin(x)) ** 2)) for m in models])
        runs.append(run.seconds)
    best, ensemble, overfitted = np.median(errors, axis=0)
    yield Line("noisy sine: RMSE of the best on validation", f"{best:.3f}", "0.13", best <= 0.13)
    yield Line("noisy sine: of an ensemble of ten", f"{ensemble:.3f}", "0.13", ensemble <= 0.13)
    worse = overfitted > 1.5 * best
    yield Line("noisy sine: of the best on training", f"{overfitted:.3f}", "clearly worse", worse)
    yield Line("noisy sine: one run", f"{np.median(runs):.1f} s", "7 s", np.median(runs) < 7)


def approaches(bench: Bench) -> Iterator[Line]:
    """Each approach gets 400 subsets, and is judged by what each of the three is after."""
    priorities = [{"objective": "error_rate", "tolerance": 0.01}, {"objective": "n_features"}]
    steering = {
        "pareto": {},
        "weighted": {"weights": {"error_rate": 1, "n_features": 0.25}},
        "lexicographic": {"priorities": priorities},
    }
    for name in ("ionosphere", "vehicle"):
        data = bench.upload(name)
        for approach, arguments in steering.items():
            figures = []
            for seed in range(5):
                search = {"approach": approach, "generations": 400, "seed": seed, **arguments}
                run = bench.run(data, "knn", problem=SUBSETS, search=search, test_fraction=0)
                error, size = run.job.front().values.T
                formula = error + 0.25 * size / run.result.reference["n_features"]
                figures.append([run.score(), formula.min(), error.min(), len(error)])
            volume, formula, error, members = np.mean(figures, axis=0)
            found = (
                f"hypervolume {volume:.2f}, best weighted sum {formula:.4f}, "
                f"least error {error:.4f}, {members:.0f} members"
            )
            yield Line(f"{approach} approach on {name}", found)
