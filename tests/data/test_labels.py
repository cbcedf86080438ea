import numpy as np
import pytest

from skerry_engine.data.classes import Classes
from skerry_schema.limits import Limits
from tests.data.making import labelled, mentions, prepared, refusal


def test_numbers_held_as_text_are_in_numeric_order_and_stay_text():
    texts = [str(k) for k in range(12)]
    dataset = prepared(labelled(sorted(texts) * 3))
    assert dataset.classes.labels == texts
    assert [texts[k] for k in dataset.search.y] == sorted(texts) * 3


@pytest.mark.parametrize("labels", [[False, True], [-1, 10], [0.5, 1.0], ["=1+1", "b"]])
def test_labels_keep_their_type(labels):
    found = prepared(labelled(labels[::-1] * 3)).classes.labels
    assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


@pytest.mark.parametrize("stored", [[0, 1], [0.0, 1.0], ["0", "1"], [False, True]])
@pytest.mark.parametrize("given", [1, 1.0, "1", "1.0", " 1 ", True, "true"])
def test_a_class_is_found_in_any_spelling(stored, given):
    assert Classes(stored).index(given) == 1


def test_codes_that_are_equal_as_numbers_stay_apart():
    classes = Classes.of(["1.1", "1.10", "V2"])
    assert (classes.index("1.1"), classes.index("1.10")) == (0, 1)


def test_an_unknown_class_is_refused_with_its_near_match():
    error = refusal(Classes(["benign", "malignant"]).index, "malignent", "costs")
    assert (error.code, error.field) == ("unknown_class", "costs")
    assert "'malignant'" in error.detail


def test_a_test_table_may_spell_the_labels_another_way():
    dataset = prepared(labelled([1.0, 0.0] * 4), test=labelled(["0", "1", "NA", "1"], seed=1))
    assert dataset.test.y.tolist() == [0, 1, 1]


def test_only_an_empty_label_is_missing_among_words():
    dataset = prepared(labelled(["NA", "EU", "None", "", " "] * 3))
    assert dataset.classes.labels == ["EU", "NA", "None"]
    assert len(dataset.search) == 9
    assert mentions(dataset.warnings, "6 of the 15 rows", "dropped")


def test_na_among_numbers_is_missing_unless_the_target_is_called_a_category():
    columns = labelled(["0", "1", "NA"] * 3)
    assert prepared(columns).classes.labels == [0, 1]
    assert prepared(columns, kinds={"y": "category"}).classes.labels == ["0", "1", "NA"]


def test_an_accent_is_one_class_however_it_is_composed():
    assert prepared(labelled(["th\u00e9", "the\u0301", "a", "a"])).classes.labels == ["a", "thé"]


def test_a_test_class_that_training_lacks_is_refused_by_name():
    error = refusal(prepared, labelled(["a", "b"] * 3), test=labelled(["a", "zebra"]))
    assert (error.code, error.field) == ("unknown_class", "data.test_dataset")
    assert "'zebra' in row 2" in error.detail


@pytest.mark.parametrize(
    ("labels", "options", "code", "words"),
    [
        (["a"] * 9, {}, "too_few_classes", "only the class 'a'"),
        ([None] * 9, {}, "too_few_classes", "no labels"),
        (["a"] * 9 + ["b"], {}, "class_too_small", "'b'"),
        (["a"] * 9 + ["b"] * 2, {"test_fraction": 0.25}, "class_too_small", "'b'"),
        (["a"] * 9 + ["b"] * 3, {"test_fraction": 0.3, "split": "ordered"}, "class_too_small", "b"),
        ([f"u{k}" for k in range(10_000)], {}, "unsuitable_target", "an id"),
        (np.linspace(0, 1, 99), {}, "limit_exceeded", "mse"),
        (list("abcd") * 3, {"limits": Limits(max_classes=3)}, "limit_exceeded", "max_classes"),
        ([0, np.inf] * 3, {}, "unsuitable_target", "row 2"),
        (["a", "b"] * 3, {"task": "regression"}, "unsuitable_target", "'a' in row 1"),
        ([1, 2, np.inf], {"task": "regression"}, "unsuitable_target", "row 3"),
        ([2.0] * 5, {"task": "regression"}, "unsuitable_target", "does not vary"),
        (["a", "b"] * 3, {"target": "Y"}, "unknown_column", "Did you mean 'y'"),
        (["a", "b"] * 3, {"ignore": ["z"]}, "unknown_column", "'z'"),
        (["a", "b"] * 3, {"ignore": ["x"]}, "no_features", "No column"),
    ],
)
def test_an_unusable_target_is_refused(labels, options, code, words):
    error = refusal(prepared, labelled(labels), **options)
    assert error.code == code
    assert words in error.detail


def test_a_regression_target_stays_on_its_own_scale():
    dataset = prepared(labelled([10, None, 30, 25]), task="regression")
    assert dataset.classes is None
    assert (dataset.search.y.dtype, dataset.search.y.tolist()) == (np.float64, [10, 30, 25])
