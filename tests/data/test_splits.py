import numpy as np
import pytest

from skerry_engine.data.folds import make_folds
from skerry_schema.notices import notices_of
from tests.data.making import labelled, prepared, refusal


def numbered(counts, seed=0):
    """A table whose feature is the row's number, so that a split shows which rows it holds."""
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    return {"x": np.arange(len(y)), "y": y}


def numbers(dataset, rows):
    origin, one = dataset.encoder.from_array([[0], [1000]])[:, 0]
    return np.round(1000 * (rows.x[:, 0] - origin) / (one - origin)).astype(int)


def test_splits_are_stratified_disjoint_and_in_row_order():
    dataset = prepared(numbered([200, 40, 4]), test_fraction=0.25, validation_fraction=0.2)
    splits = dataset.search, dataset.validation, dataset.test
    assert [np.bincount(rows.y).tolist() for rows in splits] == [
        [110, 22, 2],
        [40, 8, 1],
        [50, 10, 1],
    ]
    held = [numbers(dataset, rows) for rows in splits]
    assert all((np.diff(rows) > 0).all() for rows in held)
    assert sorted(np.concatenate(held)) == list(range(244))


def test_every_family_gets_the_same_rows():
    columns = numbered([30, 30]) | {"p": np.linspace(0, 1, 60)}
    plain = prepared(columns, test_fraction=0.25)
    scores = {"name": "scores", "columns": {"1": "p"}}
    for options in ({"family": scores}, {"ignore": ["p"]}):
        assert prepared(columns, test_fraction=0.25, **options).fingerprints == plain.fingerprints
    for options in ({"validation_fraction": 0.2}, {"max_rows": 20}):
        other = prepared(columns, test_fraction=0.25, **options).fingerprints
        assert other["test"] == plain.fingerprints["test"]
        assert other["search"] != plain.fingerprints["search"]
    reseeded = prepared(columns, test_fraction=0.25, split_seed=1)
    assert reseeded.fingerprints["test"] != plain.fingerprints["test"]


def test_test_tables_with_the_same_labels_are_told_apart():
    y = ["a", "b"] * 10
    one, other = (prepared(labelled(y), test=labelled(y, seed)).fingerprints for seed in (1, 2))
    assert (one["search"] == other["search"], one["test"] == other["test"]) == (True, False)


def test_an_ordered_split_holds_out_the_last_rows():
    options = {"test_fraction": 0.2, "validation_fraction": 0.1, "split": "ordered"}
    dataset = prepared(numbered([50, 50]), max_rows=30, **options)
    assert numbers(dataset, dataset.search).tolist() == list(range(40, 70))
    assert numbers(dataset, dataset.validation).tolist() == list(range(70, 80))
    assert numbers(dataset, dataset.test).tolist() == list(range(80, 100))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("split", ["random", "ordered"])
def test_a_group_stays_in_one_split(seed, split):
    patients = np.random.default_rng(seed).integers(60, size=400)
    columns = {"x": np.arange(400), "patient": patients, "y": patients % 3}
    dataset = prepared(columns, group="patient", test_fraction=0.25, split_seed=seed, split=split)
    search, test = (patients[numbers(dataset, rows)] for rows in (dataset.search, dataset.test))
    assert not set(search) & set(test)
    assert len(test) == pytest.approx(100, abs=15)
    assert dataset.encoder.features == ["x"]


def test_too_few_groups_are_refused():
    columns = numbered([20, 20]) | {"site": ["one"] * 40}
    assert refusal(prepared, columns, group="site", test_fraction=0.25).field == "data.group"


def test_a_test_table_is_checked_for_absent_classes_and_shared_groups():
    columns = labelled(list("abc") * 4) | {"g": [1, 2, 3, 4] * 3}
    test = labelled(list("cab"), seed=1) | {"g": ["4", "5", "6"]}
    dataset = prepared(columns, test=test, group="g")
    assert dataset.test.y.tolist() == [0, 1]
    found = {each.notice.code: each.notice.figures for each in dataset.warnings}
    assert found == {
        "own_rows": {"split": "test", "rows": 1},
        "absent_class": {"split": "test", "classes": ["c"]},
    }


def test_a_sample_keeps_shares_and_rare_classes():
    dataset = prepared(numbered([8000, 1985, 15]), max_rows=1000)
    np.testing.assert_allclose(np.bincount(dataset.search.y), [793, 197, 10], atol=1)
    assert len(dataset.search) == 1000
    assert [each.figures["used"] for each in notices_of(dataset.warnings)] == [1_000]


@pytest.mark.parametrize("seed", range(5))
def test_folds_partition_the_rows_and_share_out_each_class(seed):
    y = numbered([53, 11, 2], seed)["y"]
    folds = make_folds(y, None, 5, stratified=True, ordered=False, seed=seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(66))
    counts = np.array([np.bincount(y[held], minlength=3) for _, held in folds])
    assert np.ptp(counts, axis=0).max() == 1
    for fit, held in folds:
        assert sorted([*fit, *held]) == list(range(66))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("n_groups", "n_folds"), [(30, 5), (2, 1)])
def test_folds_keep_groups_whole(ordered, n_groups, n_folds):
    rng = np.random.default_rng(0)
    groups = rng.integers(n_groups, size=200)
    folds = make_folds(rng.random(200), groups, 5, stratified=False, ordered=ordered, seed=0)
    assert len(folds) == (n_folds if ordered else min(5, n_groups))
    for fit, held in folds:
        assert len(fit) and len(held) and not set(groups[fit]) & set(groups[held])


def test_ordered_folds_fit_on_the_past():
    folds = make_folds(np.arange(6.0), None, 2, stratified=False, ordered=True, seed=0)
    assert [(fit.tolist(), held.tolist()) for fit, held in folds] == [
        ([0, 1], [2, 3]),
        ([0, 1, 2, 3], [4, 5]),
    ]
