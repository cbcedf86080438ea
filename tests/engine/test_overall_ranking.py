"""The ranking across data sets, against SciPy's tests."""

import numpy as np
import pytest
from scipy import stats

from skerry_engine.comparison.overall import overall_ranking
from skerry_schema.base import Estimate
from skerry_schema.comparisons import ComparisonTable, Entry


def table(dataset, values, split="test"):
    return ComparisonTable(
        dataset=dataset,
        dataset_name=f"{dataset}.csv",
        split=split,
        measure="M",
        entries=[Entry(label=label, family=label, jobs=[]) for label in "abcde"[: len(values)]],
        values=[Estimate.exact(value) for value in values],
        ranking=[],
        verdict="",
    )


def overall(*rows):
    return overall_ranking([table(f"set{i}", values) for i, values in enumerate(rows)])


def test_ranks_wins_and_both_tests_match_scipy():
    values = np.array([[9, 8, 1], [7, 7, 2], [5, 9, 1], [9, 3, 2], [6, 1, 4]])
    found, ranks = overall(*values), stats.rankdata(-values, axis=1)
    assert [entry.ranks for entry in found.entries] == ranks.T.tolist()
    assert [(e.label, e.mean_rank, e.wins) for e in found.entries] == [
        ("a", 1.3, 3),
        ("b", 1.9, 1),
        ("c", 2.8, 0),
    ]
    exact = stats.permutation_test(
        values.T,
        lambda *each, axis: np.square(stats.rankdata(each, axis=0).sum(axis=axis)).sum(axis=0),
        permutation_type="samples",
        alternative="greater",
    )
    assert found.p_value == pytest.approx(exact.pvalue, abs=0.005)
    assert found.entries[2].p_value == pytest.approx(3 * stats.binomtest(5, 5).pvalue)
    assert "a has the best mean rank by M on the test rows (1.3), and wins 3" in found.verdict


@pytest.mark.parametrize(("n_families", "needed"), [(2, 6), (3, 7), (5, 9)])
def test_a_clean_sweep_counts_only_from_the_stated_number_of_data_sets(n_families, needed):
    sweep = range(n_families, 0, -1)
    short, enough = overall(*[sweep] * (needed - 1)), overall(*[sweep] * needed)
    assert not any(entry.distinguishable for entry in short.entries)
    assert f"at least {needed} data sets" in short.verdict
    assert all(entry.distinguishable for entry in enough.entries[1:])
    assert "more often than chance" in enough.verdict


def test_equal_families_are_seldom_told_apart():
    trials = np.random.default_rng(0).random((150, 12, 3))
    assert np.mean([any(e.distinguishable for e in overall(*t).entries) for t in trials]) <= 0.05


def test_a_tie_names_no_winner():
    found = overall(*[[1, 2], [2, 1]] * 3)
    assert "a and b tie for" in found.verdict
    assert "cannot tell a apart from b" in found.verdict


def test_a_data_set_counts_once_and_only_with_every_family():
    assert overall_ranking([table("one", [2, 1])] * 8) is None
    partial = [table("lacks", [1]), table("undefined", [None, None]), table("x", [1, 2], "search")]
    found = overall_ranking([table("one", [2, 1])] * 8 + [table("two", [2, 1]), *partial])
    assert (found.datasets, found.entries[0].wins) == (["one", "two"], 2)
    assert "'lacks.csv', 'undefined.csv', 'x.csv'" in found.verdict
