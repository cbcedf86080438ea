import weakref

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from skerry_engine.comparison.comparable import check_comparable
from skerry_engine.comparison.tables import compare
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.problems import make_problem
from skerry_engine.search.in_process import InProcessExecutor
from skerry_engine.search.loop import Cancelled, SearchLoop
from skerry_schema.comparisons import Entry
from skerry_schema.errors import Refusal
from tests.data.making import notices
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
    found = notices(tables(a=[a], b=[b])[0].warnings)
    assert found["few_test_rows"] == {"classes": ["0", "1"]}
    assert found["unequal_budgets"] == {"candidates": {"a": 200, "b": 400}}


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


PROBLEMS = {
    "G": {},
    "M": {"kind": "separability"},
    "hypervolume": tradeoff("log_loss", "n_features"),
}


def quick(measure, train=TRAIN, **options):
    budget = {"generations": 3} | ({"cost_samples": 100} if measure == "G" else {})
    return run(train, "mlr", **{"test": TEST, "problem": PROBLEMS[measure]} | budget | options)


@pytest.mark.parametrize("measure", PROBLEMS)
def test_every_measure_has_a_paired_interval_and_a_tie_names_no_winner(measure):
    good = quick(measure)
    noise = np.random.default_rng(0).normal(size=(450, 4)), TEST[1]
    poor = quick(measure, test=noise)
    test, search = tables(poor=[poor], good=[good])
    (gap,) = test.differences
    assert all(v.covers == "rows" and v.low <= v.value <= v.high for v in test.values)
    assert gap.distinguishable and 0 < gap.estimate.low < gap.estimate.value < gap.estimate.high
    assert "good has the highest" in test.verdict and "by more than" in test.verdict
    assert search.differences[0].distinguishable is None

    one_way, other_way = tables(a=[good], b=[good])[0], tables(b=[good], a=[good])[0]
    assert one_way.verdict == other_way.verdict
    assert one_way.verdict.startswith(f"a and b tie for the highest {measure}")
    (gap,) = one_way.differences
    assert (gap.distinguishable, gap.estimate.low, gap.estimate.high) == (False, 0, 0)


def test_the_interval_of_m_is_as_wide_as_delongs():
    test = blobs([300, 200], spread=0.5, seed=1)
    outcome = quick("M", blobs([100, 100], spread=0.5), test=test, generations=1)
    scores, y = outcome.outputs(0, "test")[:, 1], test[1]
    wins = scores[y == 1, None] > scores[y == 0]
    error = np.sqrt(wins.mean(axis=1).var() / 200 + wins.mean(axis=0).var() / 300)
    (m,) = tables(a=[outcome])[0].values
    assert m.high - m.low == pytest.approx(2 * 1.96 * error, rel=0.2)


def test_copies_of_rows_in_a_group_are_no_more_evidence():
    def width(copies, **data):
        train, test = (
            (
                np.column_stack([np.arange(len(y)) + 1_000 * i, x]).repeat(copies, 0),
                y.repeat(copies),
            )
            for i, (x, y) in enumerate([TRAIN, TEST])
        )
        (m,) = tables(a=[quick("M", train, test=test, data=data, generations=1)])[0].values
        return m.high - m.low

    plain = width(1, ignore=["x0"])
    assert width(6, group="x0") == pytest.approx(plain, rel=0.3)
    assert width(6, ignore=["x0"]) == pytest.approx(plain, rel=0.3)
    assert width(6, ignore=["x0"], independent_rows=True) < 0.6 * plain


def test_gaps_are_wider_when_more_families_could_have_led():
    good, poor = quick("M"), quick("M", data={"ignore": ["x0"]})
    two = tables(a=[good], z=[poor])[0].differences[-1].estimate
    five = tables(a=[good], b=[good], c=[good], d=[good], z=[poor])[0].differences[-1].estimate
    assert (five.high - five.low) / (two.high - two.low) == pytest.approx(2.807 / 1.96, rel=0.01)


def test_seeds_that_disagree_widen_the_interval():
    good, poor = quick("M"), quick("M", data={"ignore": ["x1", "x2", "x3"]})
    assert tables(a=[good, good], b=[poor])[0].differences[0].distinguishable
    assert not tables(a=[good, poor], b=[poor])[0].differences[0].distinguishable


def test_hypervolumes_share_one_reference_point():
    near, far = (
        quick("hypervolume", problem=PROBLEMS["hypervolume"] | {"reference": {"log_loss": corner}})
        for corner in (2, 2.03)
    )
    assert score(far, "test") > score(near, "test")
    assert "tie for" in tables(near=[near], far=[far])[0].verdict


@pytest.mark.parametrize("measure", PROBLEMS)
def test_the_best_model_is_picked_on_the_search_rows_and_scored_on_the_test_rows(measure):
    outcome, y = quick(measure), TEST[1]
    searched = outcome.problem.targets["search"].y
    models = [outcome.model_of(member) for member in range(len(outcome.members))]
    losses = {
        m: -roc_auc_score(searched, outcome.outputs(m, "search"), multi_class="ovo")
        if measure == "M"
        else log_loss(searched, outcome.outputs(m, "search"))
        for m in set(models)
    }
    p = outcome.outputs(min(losses, key=losses.get), "test")
    assert tables(a=[outcome])[0].best_models[0] == pytest.approx(
        {
            "accuracy": np.mean(p.argmax(axis=1) == y),
            "log_loss": log_loss(y, p),
            "auc": roc_auc_score(y, p, multi_class="ovo"),
        }
    )


def cancelled(when):
    def callback(loop):
        if when(loop.statistics.generations):
            raise Cancelled

    spec, dataset = resolved(TRAIN, "mlr", test=TEST, generations=40, cost_samples=20)
    problem = make_problem(spec, dataset)
    return SearchLoop(problem, InProcessExecutor(problem), callback).run()


def test_a_cancelled_job_leaves_only_itself_out_of_the_test_table():
    a, b, stopped = quick("G"), quick("G", seed=1), cancelled(lambda done: done > 0)
    test, search = tables(a=[a, stopped], b=[b], c=[stopped])
    without = tables(a=[a], b=[b])[0]
    assert (test.split, test.entries, test.values) == ("test", without.entries, without.values)
    assert test.verdict == f"{without.verdict} Not ranked here, after a cancel: c."
    assert [notice.figures["job"] for notice in test.notices] == ["a1", "c0"]
    assert sorted(search.ranking) == ["a", "b", "c"]
    assert [table.split for table in tables(c=[stopped])] == ["search"]


def test_a_cancel_during_the_final_scoring_keeps_the_test_figures():
    outcome = cancelled(lambda done: done == 40)
    assert outcome.result.stopped_by == "generations"
    assert score(outcome, "test") > 0


def test_only_one_front_is_held_at_a_time():
    stored, alive = write_front(quick("G")), []

    class Reading(dict):
        def __missing__(self, job):
            assert sum(each() is not None for each in alive) <= 1
            outcome = read_front(stored)
            alive.append(weakref.ref(outcome))
            return outcome

    entries = [Entry(label=label, family="mlr", jobs=[label]) for label in "abc"]
    assert compare("data", entries, Reading())[0].ranking == ["a", "b", "c"]
