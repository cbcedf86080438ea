import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
def test_the_tutorial_runs_and_its_model_keeps_the_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        exec(block, names)

    assert names["model"].limits[0].bound <= 0.05
    assert names["missed"].low <= 0.05
    assert names["estimator"].predict([names["patient"]]).tolist() == ["malignant"]


@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
def test_the_tree_tutorial_prints_a_tree_whose_limit_holds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, page = {}, TUTORIAL.with_name("reading.md").read_text()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)

    model = names["model"]
    size, missed = model.limits
    assert size.value <= 6 and missed.bound <= 0.15 and missed.test.value <= 0.15
    assert model.outline.text in capsys.readouterr().out and model.outline.text in page
    assert {node.column for node in model.outline.nodes[1:]} <= set(model.features)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("tumours.csv").to_sql("tumours", database)
        decided = pd.read_sql(names["query"], database).diagnosis
    assert (decided == pd.read_csv("tumours.csv").diagnosis).mean() > 0.9
