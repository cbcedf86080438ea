import subprocess
import sys
import zipfile
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest
from hatchling.build import build_wheel

from skerry_engine.families import registry
from skerry_engine.families.registry import BUILT_IN, describe_families, family_class
from skerry_engine.formats.container import pack
from skerry_schema.errors import Refusal
from tests.families.contract import Contract
from tests.families.samples import fitted, sample

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"


@contextmanager
def installed(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        registry._plugins.cache_clear()
        yield
    registry._plugins.cache_clear()


def declare(folder, entry_point):
    metadata = folder / "faulty-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[skerry.families]\n{entry_point}\n")
    return installed(folder)


class TestExamplePlugin(Contract):
    @pytest.fixture(scope="class")
    @staticmethod
    def family(tmp_path_factory):
        folder = tmp_path_factory.mktemp("plugin")
        with chdir(PLUGIN), zipfile.ZipFile(folder / build_wheel(str(folder))) as wheel:
            wheel.extractall(folder)
        with installed(folder):
            yield family_class("lightgbm")(3)

    def test_it_is_described_with_the_others(self, family):
        described = {info.name: info for info in describe_families()}
        names = [hyper.name for hyper in described["lightgbm"].hyperparameters]
        assert names == ["rounds", "learning_rate", "leaves"]


def test_every_family_is_described_under_its_own_name():
    assert [info.name for info in describe_families()][: len(BUILT_IN)] == list(BUILT_IN)


def test_an_unknown_name_is_refused_with_the_nearest():
    with pytest.raises(Refusal, match="Did you mean 'random_forest'") as caught:
        family_class("RandomForest")
    assert (caught.value.code, caught.value.field) == ("unknown_family", "family.name")


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("not_installed:Family", "No module named 'not_installed'"),
        ("json:dumps", "not a subclass of Family"),
        ("skerry_engine.families.linear:Mlr", "must have the `name` 'faulty'"),
        ("skerry_engine.families.base:Family", "does not define `fit`, `outputs`"),
    ],
)
def test_a_broken_plugin_is_explained_and_hides_no_other_family(tmp_path, caplog, target, fault):
    with declare(tmp_path, f"faulty = {target}"):
        with pytest.raises(Refusal, match=fault):
            family_class("faulty")
        names = {info.name for info in describe_families()}
    assert names >= set(BUILT_IN)
    assert "faulty" not in names
    assert fault in caplog.text


def test_a_plugin_cannot_replace_a_built_in_family(tmp_path):
    with declare(tmp_path, "mlr = skerry_engine.families.svm:Svm"):
        assert family_class("mlr").name == "mlr"


PREDICT = """
import pathlib, sys, numpy
from skerry_engine.families.registry import family_class
from skerry_engine.formats.container import unpack
for name, state in unpack("states", 1, pathlib.Path(sys.argv[1]).read_bytes()).items():
    family_class(name)(3).outputs(state, numpy.zeros((1, 4), numpy.float32))
print(sorted({"sklearn", "scipy.optimize", "ray"} & set(sys.modules)))
"""


def test_predicting_needs_neither_scikit_learn_nor_ray(tmp_path):
    names = ["mlr", "mlp", "rbf", "tree", "random_forest", "gradient_boosting", "svm"]
    states = {name: fitted(name, 3, *sample(3))[1] for name in names}
    (tmp_path / "states").write_bytes(pack("states", 1, states))
    printed = subprocess.check_output([sys.executable, "-c", PREDICT, tmp_path / "states"])
    assert printed.strip() == b"[]"
