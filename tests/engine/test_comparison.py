import numpy as np
import pytest

from skerry_engine.comparison.tables import check_comparable, compare
from skerry_schema.comparisons import Entry
from skerry_schema.errors import Refusal
from tests.engine.jobs import blobs, resolved, run, score, tradeoff

TRAIN, TEST = blobs([100] * 3, spread=0.9), blobs([150] * 3, spread=0.9, seed=1)
SMALL = {"generations": 4, "cost_samples": 300, "test": TEST}


def tables(**runs):
    outcomes = {f"{label}{i}": o for label, group in runs.items() for i, o in enumerate(group)}
    entries = [
        Entry(label=label, family=label, jobs=[f"{label}{i}" for i in range(len(group))])
        for label, group in runs.items()
    ]
    return compare("data", entries, outcomes)


def test_a_table_ranks_by_test_g_and_says_who_can_be_told_apart():
    good = [run(TRAIN, "mlr", seed=seed, **SMALL) for seed in (0, 1)]
    twin = [run(TRAIN, "mlr", seed=2, **SMALL)]
    poor = [run(TRAIN, "mlr", data={"ignore": ["x1", "x2", "x3"]}, **SMALL)]
    test, search = tables(poor=poor, good=good, twin=twin)
    assert (test.split, search.split, test.ranking[-1]) == ("test", "search", "poor")
    assert [difference.distinguishable for difference in test.differences] == [False, True]
    assert "cannot tell it apart" in test.verdict
    assert test.values[1].value == pytest.approx(
        np.mean([score(o, "test") for o in good]), abs=1e-3
    )
    assert all(g.covers == "rows" and g.low < g.value < g.high for g in test.values)
    for i in range(3):
        for j in range(3):
            gap = test.delta[i][j].value - test.delta[j][i].value
            assert gap == pytest.approx(test.values[i].value - test.values[j].value, abs=1e-12)


def test_a_loser_is_credited_with_the_mistake_that_it_avoids():
    """x0 only picks class 2 out, but does so perfectly; x1 and x2 half separate all three."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1_500)
    x = np.column_stack([9 * (y == 2), 1.5 * (y == 0), 1.5 * (y == 1)]) + rng.normal(
        size=(1_500, 3)
    )
    options = {"generations": 4, "cost_samples": 1_000}
    narrow = run((x, y), "mlr", data={"ignore": ["x1", "x2"]}, **options)
    broad = run((x, y), "mlr", data={"ignore": ["x0"]}, **options)
    difference = tables(narrow=[narrow], broad=[broad])[0].differences[0]
    involve_two = [2 in (m.true, m.predicted) for m in difference.other_is_better_at]
    assert involve_two
    assert all(involved == (difference.other == "narrow") for involved in involve_two)


def test_small_classes_and_unequal_budgets_are_warned_of():
    a, b = (run(blobs([40, 40, 200]), generations=n, cost_samples=50) for n in (4, 8))
    warnings = " ".join(tables(a=[a], b=[b])[0].warnings)
    assert "Fewer than 30 test rows in class '0', '1'." in warnings
    assert "a 200, b 400" in warnings


def test_tradeoffs_are_ranked_by_hypervolume():
    problem = tradeoff("log_loss", "n_features")
    runs = {f: [run(TRAIN, f, problem=problem, generations=8)] for f in ("tree", "mlr")}
    table = tables(**runs)[0]
    assert (table.measure, table.delta, table.ranking) == ("hypervolume", None, ["mlr", "tree"])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"train": blobs([50] * 4)}, "different classes"),
        ({"train": TRAIN, "data": {"split_seed": 1}}, "different test rows"),
        ({"train": TRAIN, "preset": "paper"}, "different test rows"),
        ({"train": TRAIN, "problem": {"kind": "separability"}}, "different problems"),
    ],
)
def test_unlike_jobs_are_refused_by_name(other, words):
    check_comparable({"a": resolved(TRAIN), "b": resolved(TRAIN, "tree", seed=3)})
    with pytest.raises(Refusal, match=f"Jobs a and b .* {words}"):
        check_comparable({"a": resolved(TRAIN), "b": resolved(**other)})
