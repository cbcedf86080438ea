"""Model files that were not written by Skerry, or were changed afterwards."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from skerry_engine.families.registry import family_class
from skerry_engine.formats import container
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.model import FORMAT, VERSION, read_model, write_model
from skerry_schema.errors import Refusal
from tests.export.models import FITTED, THREE, kept, loans, refitted, searched


@pytest.fixture(scope="module")
def predictor():
    outcome = searched(loans(THREE), "mlr")
    costs = {"bad": {"good": "grade"}}
    return kept(outcome, costs=costs, actions={"review": 0.3}, by="owner", rule_by_group=True)


def assert_unreadable(data):
    with pytest.raises(Refusal) as raised:
        read_model(data)
    assert raised.value.code == "unreadable_model"


def misshapen(array):
    yield array[None]
    for axis in range(array.ndim):
        yield np.delete(array, 0, axis)
        yield np.concatenate([array, array.take([0], axis)], axis)


def with_member(data, name, content, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", method) as new:
        for each in old.namelist():
            new.writestr(each, content if each == name else old.read(each))
    return file.getvalue()


@pytest.mark.parametrize("name", [name for name in FITTED if name != "linear"])
def test_a_fit_with_any_array_misshapen_or_missing_is_refused(predictor, name):
    (model,) = refitted(predictor, family_class(name)).models
    read_model(write_model(replace(predictor, models=[model])))
    states = [
        {key: array for key, array in model.state.items() if key != lost} for lost in model.state
    ]
    for key, array in model.state.items():
        states += [model.state | {key: other} for other in misshapen(array)]
    for state in states:
        data = write_model(replace(predictor, models=[replace(model, state=state)]))
        # A spare leaf is never read. Nor need a table of leaves be as wide as the outputs.
        if "leaves" not in state or not is_harmless(state["leaves"], model.state["leaves"]):
            assert_unreadable(data)


def is_harmless(leaves, own):
    is_longer = leaves.ndim == 2 and len(leaves) > len(own)
    return is_longer or (leaves.ndim == 2 and leaves.shape[1] < own.shape[1])


def test_trees_that_go_round_in_a_circle_are_refused(predictor):
    (model,) = refitted(predictor, family_class("tree")).models
    model.state["children"][-1] = 0
    assert_unreadable(write_model(replace(predictor, models=[model])))


def test_a_misshapen_calibration_or_rule_and_unknown_columns_are_refused(predictor):
    model, rule = predictor.models[0], predictor.rule
    width = len(predictor.encoder.owner)
    models = [replace(model, calibration=each) for each in misshapen(model.calibration)]
    models += [replace(model, columns=np.arange(width) + shift) for shift in (-1, 1)]
    broken = [replace(predictor, models=each) for each in ([], *([model] for model in models))]
    broken += [replace(predictor, rule=replace(rule, costs=each)) for each in misshapen(rule.costs)]
    for each in broken:
        assert_unreadable(write_model(each))


def test_an_array_that_is_named_many_times_is_read_once():
    array = np.zeros(1000)
    first, *others = unpack("any", 1, pack("any", 1, {"all": [array] * 50}, compress=True))["all"]
    assert all(each is first for each in others)


def test_a_header_that_claims_more_than_there_is_is_refused(predictor):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**37,)}
    np.lib.format.write_array_header_1_0(header, claim)
    for name in ("array0.npy", "document.npy"):
        assert_unreadable(with_member(write_model(predictor), name, header.getvalue()))


def test_a_file_may_not_unpack_to_far_more_than_its_size(predictor, monkeypatch):
    document = unpack(FORMAT, VERSION, write_model(predictor)) | {"ballast": np.zeros(2**22)}
    bomb = pack(FORMAT, VERSION, document, compress=True)
    read_model(bomb)
    monkeypatch.setattr(container, "_ALWAYS_ALLOWED_BYTES", 2**20)
    assert_unreadable(bomb)
    read_model(pack(FORMAT, VERSION, document, compress=True))  # what Skerry writes, it can read
    assert_unreadable(with_member(write_model(predictor), "", b"", zipfile.ZIP_BZIP2))
