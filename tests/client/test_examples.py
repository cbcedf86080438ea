import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


@pytest.fixture
def run(server_url, tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    for name, n_classes in [("ripley", 2), ("three", 3)]:
        for part in ("train", "test"):
            y = np.arange(90) % n_classes
            table = {"u": rng.normal(y, 0.5), "v": rng.normal(y % 2, 0.5), "class": y}
            pd.DataFrame(table).to_csv(tmp_path / f"{name}.{part}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKERRY_URL", server_url)
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(script, *arguments, figures=()):
        monkeypatch.setattr("sys.argv", [script, *arguments, "--generations", "40"])
        names = runpy.run_path(str(EXAMPLES / script))
        written = sorted(path.stem for path in tmp_path.glob("figures/*.html"))
        assert written == [f"figure_{number}" for number in figures]
        return names, capsys.readouterr().out

    return run


def test_figures_2_to_4(run):
    _, out = run("regularisation.py", figures=[2, 3, 4])
    best_training, best_validation, _ = map(float, re.findall(r"RMSE.*: (\S+)", out))
    assert best_validation < min(best_training, 0.25)


def test_figure_6(run):
    names, _ = run("two_class_roc.py", ".", figures=[6])
    boundaries = [trace for trace in names["figure"].data if trace.type == "contour"]
    assert any(0 < np.mean(boundary.z) < 1 for boundary in boundaries)


def test_figures_7_and_8(run):
    names, _ = run("separability.py", figures=[7, 8])
    growth = names["figure"].data[0].y
    assert list(growth) == sorted(growth)
    assert 0.8 < growth[-1] <= 1


def test_table_1(run):
    _, out = run("separability_table.py", ".", "--names", "three")
    name, rows, features, classes, knn, _, mlp, _ = out.splitlines()[-1].split()
    assert (name, rows, features, classes) == ("three", "90", "2", "3")
    assert min(float(knn), float(mlp)) > 0.8


def test_figure_9_and_table_2(run):
    _, out = run("multi_class_roc.py", ".", "--names", "three", figures=[9])
    table = {name: float(value) for name, value in re.findall(r"([Gδ]\(.*\)) +(\S+)", out)}
    assert len(table) == 9
    gap = table["δ(knn, mlr)"] - table["δ(mlr, knn)"]
    assert table["G(knn)"] - table["G(mlr)"] == pytest.approx(gap, abs=0.002)
