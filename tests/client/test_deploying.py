import re
import sys
import tomllib
import warnings
from pathlib import Path

import onnxruntime
import pytest

import skerry
from tests.export.helpers import run

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def model(job):
    return job.select(costs={"cat": {"dog": 5}})


def test_a_kept_and_a_loaded_model_export_the_same_onnx(model, pets, tmp_path):
    exported = model.download(tmp_path / "kept.ONNX")
    loaded = skerry.load(model.download(tmp_path / "model.skerry"))
    assert loaded.to_onnx(tmp_path / "loaded.onnx").read_bytes() == exported.read_bytes()
    found = run(onnxruntime.InferenceSession(exported), pets)
    assert found["decision"].tolist() == model.predict(pets).tolist()


def test_a_missing_package_is_named_with_its_cure(job, model, monkeypatch, tmp_path):
    path = model.download(tmp_path / "model.skerry")
    for module in ("pyarrow", "numpy", "skerry_service", "skerry_engine.formats.model"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match="`pip install numpy pyarrow`"):
        job.front()
    monkeypatch.setitem(sys.modules, "plotly.graph_objects", None)
    with pytest.raises(skerry.MissingPackage, match="`pip install plotly`"):
        job.plot()
    for call in (lambda: skerry.load(path), skerry.Client.local):
        with pytest.raises(skerry.MissingPackage, match=r'pip install "git\+URL"'):
            call()
    assert model.predict([{"size": 4, "speed": 0}]) == ["ox"]


def test_a_package_that_a_family_needs_is_not_taken_for_damage(model, monkeypatch, tmp_path):
    path = model.download(tmp_path / "model.skerry")
    monkeypatch.delitem(sys.modules, "skerry_engine.families.linear", raising=False)
    monkeypatch.setitem(sys.modules, "skerry_engine.families.optimise", None)
    with pytest.raises(skerry.MissingPackage, match="Loading a model file needs the package"):
        skerry.load(path)


def test_unseen_categories_and_empty_rows_are_counted_in_warnings(client, pets, tmp_path):
    table = pets.assign(coat=["long", "short", "NA"] * 200)
    model = client.submit(table, "pet", "mlr", search={"generations": 1}).select()
    loaded = skerry.load(model.download(tmp_path / "model.skerry"))
    coats = ["LONG", "curly", "none at all", "curly", None, "?", "NA", None]
    sizes = [1, 1, 1, 1, None, None, None, 1]
    rows = [{"size": s, "speed": None, "coat": c} for s, c in zip(sizes, coats, strict=True)]
    for predict in (model.predict, model.predict_proba, loaded.predict, loaded.predict_proba):
        with pytest.warns(skerry.SkerryWarning) as caught:
            predict(rows)
        unseen, empty = (str(each.message) for each in caught)
        assert re.match(r"3 of the 8 rows .* 'coat' .*: 'curly', 'none at all'\.", unseen)
        assert re.match(r"2 of the 8 rows have no value .* row 5\.", empty)
        with warnings.catch_warnings(action="error", category=skerry.SkerryWarning):
            predict(rows[:1] + rows[6:])


def test_the_client_alone_asks_for_the_same_versions_as_the_whole():
    whole, client = (
        set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])
        for folder in (ROOT, ROOT / "client")
    )
    assert client < whole
