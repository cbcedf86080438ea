"""Built-in tables: three drawn from known distributions, and four that scikit-learn bundles."""

import numpy as np

from skerry_engine.data.table import Table
from skerry_schema.datasets import ExampleInfo
from skerry_schema.errors import Refusal, suggestion

_CLASSIFICATION = {
    "ripley": "Ripley's two classes, each a mixture of two Gaussians in the plane. 250 rows.",
    "three_classes": "Three overlapping classes, each two Gaussians in the plane. 300 rows.",
    "wine": "178 wines of three cultivars, by 13 chemical measurements.",
    "breast_cancer": "569 breast masses, malignant or benign, by 30 features of cell nuclei.",
    "digits": "1,797 handwritten digits, as 8 × 8 pixels.",
}
_REGRESSION = {
    "noisy_sine": "A sine over one period, with Gaussian noise of sd 0.3. 63 rows.",
    "diabetes": "Progression of diabetes after a year in 442 patients, by ten measurements.",
}
EXAMPLES = {
    name: ExampleInfo(name=name, description=text, target="class", task="classification")
    for name, text in _CLASSIFICATION.items()
} | {
    name: ExampleInfo(name=name, description=text, target="target", task="regression")
    for name, text in _REGRESSION.items()
}

_MAX_ROWS = 1_000_000
# Default rows, the variance of each Gaussian, and each class's two centres.
_MIXTURES: dict[str, tuple[int, float, dict[int | str, list[tuple[float, float]]]]] = {
    "ripley": (250, 0.03, {0: [(-0.7, 0.3), (0.3, 0.3)], 1: [(-0.3, 0.7), (0.4, 0.7)]}),
    "three_classes": (
        300,
        0.06,
        {
            "a": [(-0.7, 0.0), (0.2, 0.9)],
            "b": [(0.0, 0.2), (0.9, 0.6)],
            "c": [(-0.4, 0.7), (0.5, -0.2)],
        },
    ),
}


def example_table(name: str, rows: int | None = None, seed: int = 0) -> Table:
    """`rows` and `seed` redraw a synthetic table. Of a bundled one, they pick a sample."""
    if name not in EXAMPLES:
        raise Refusal("not_found", f"There is no example {name!r}. {suggestion(name, EXAMPLES)}")
    if seed < 0:
        raise Refusal("invalid_request", f"seed is {seed}. Give 0 or more.", "seed")
    _check_rows(name, rows, _MAX_ROWS)
    rng = np.random.default_rng(seed)
    if name == "noisy_sine":
        return Table.from_frame(_noisy_sine(rows, rng))
    return Table.from_frame((_mixture if name in _MIXTURES else _bundled)(name, rows, rng))


def _check_rows(name: str, rows: int | None, most: int) -> None:
    if rows is not None and not 1 <= rows <= most:
        detail = f"rows is {rows:,}. Example {name!r} can have from 1 to {most:,}."
        raise Refusal("invalid_request", detail, "rows")


def _noisy_sine(rows: int | None, rng: np.random.Generator) -> dict[str, np.ndarray]:
    x = np.arange(63) / 10 if rows in (None, 63) else np.linspace(0, 6.2, rows or 0)
    return {"x": x, "target": np.sin(x) + rng.normal(0, 0.3, len(x))}


def _mixture(name: str, rows: int | None, rng: np.random.Generator) -> dict[str, np.ndarray]:
    default_rows, variance, centres = _MIXTURES[name]
    y = rng.permutation(rows or default_rows) % len(centres)
    means = np.array(list(centres.values()))[y, rng.integers(2, size=len(y))]
    points = rng.normal(means, np.sqrt(variance))
    return {"x1": points[:, 0], "x2": points[:, 1], "class": np.array(list(centres))[y]}


def _bundled(name: str, rows: int | None, rng: np.random.Generator) -> dict[str, np.ndarray]:
    from sklearn import datasets

    if name == "diabetes":
        bunch = datasets.load_diabetes(scaled=False)
        target = bunch.target
    else:
        bunch = getattr(datasets, f"load_{name}")()
        names = [f"cultivar_{k}" for k in (1, 2, 3)] if name == "wine" else bunch.target_names
        target = np.array(names)[bunch.target]
    _check_rows(name, rows, len(target))
    kept = np.sort(rng.permutation(len(target))[:rows])
    columns = dict(zip(map(str, bunch.feature_names), bunch.data[kept].T, strict=True))
    return columns | {EXAMPLES[name].target: target[kept]}
