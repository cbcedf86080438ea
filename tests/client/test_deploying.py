import sys
import tomllib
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
    for call in (lambda: skerry.load(path), skerry.Client.local):
        with pytest.raises(skerry.MissingPackage, match=r'pip install "git\+URL"'):
            call()
    assert model.predict([{"size": 4, "speed": 0}]) == ["ox"]


def test_the_client_alone_asks_for_the_same_versions_as_the_whole():
    whole, client = (
        set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])
        for folder in (ROOT, ROOT / "client")
    )
    assert client < whole
