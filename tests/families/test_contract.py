import numpy as np
import pytest

from skerry_engine.families.registry import BUILT_IN, family_class
from tests.families.contract import Contract, checked_outputs, fit, skill
from tests.families.samples import sample

CLASSIFIERS = [name for name in BUILT_IN if "classification" in family_class(name).tasks]
REGRESSORS = [name for name in BUILT_IN if "regression" in family_class(name).tasks]

pytestmark = pytest.mark.filterwarnings("error")


class TestBuiltIn(Contract):
    @pytest.fixture(
        params=[(name, 3) for name in CLASSIFIERS] + [(name, None) for name in REGRESSORS],
        ids=lambda case: f"{case[0]}-{'classes' if case[1] else 'regression'}",
    )
    def family(self, request):
        name, n_classes = request.param
        return family_class(name)(n_classes)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_two_classes_are_told_apart(name):
    family = family_class(name)(2)
    assert skill(family, fit(family, *sample(2)), *sample(2, seed=1)) > 0.85


@pytest.mark.parametrize("present", [[2], [1, 3], [0, 2, 3]], ids=str)
@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "scores"])
def test_classes_keep_their_columns_when_others_have_no_rows(name, present):
    family = family_class(name)(4)
    x, y = sample(4)
    kept = np.isin(y, present)
    predicted = checked_outputs(family, fit(family, x[kept], y[kept]), x[kept]).argmax(axis=1)
    assert set(predicted) == set(present)
    assert np.mean(predicted == y[kept]) > 0.85


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e6, 0), (1, 1e9)])
@pytest.mark.parametrize("name", REGRESSORS)
def test_the_units_of_a_target_do_not_matter(name, scale, offset):
    family = family_class(name)(None)
    x, y = sample(None)
    moved = y * scale + offset
    plain = skill(family, fit(family, x, y), x, y)
    assert skill(family, fit(family, x, moved), x, moved) == pytest.approx(plain, abs=0.02)
