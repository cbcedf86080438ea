"""A search on a sample, whose best models are then given all the rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, average_precision_score, log_loss, roc_auc_score

from skerry_engine.data.packed import Packed
from skerry_engine.data.table import Table
from skerry_engine.families.registry import family_class
from skerry_engine.formats.checkpoint import read_checkpoint, write_checkpoint
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.problems import make_problem
from skerry_engine.search import in_process
from skerry_engine.search.in_process import InProcessExecutor, run_in_process
from skerry_engine.search.loop import Cancelled, SearchLoop
from skerry_engine.selection import select
from skerry_engine.specs.resolve import extended, resolve
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.notices import notices_of
from skerry_schema.selections import Selection
from skerry_schema.specs import JobSpec
from tests.engine.jobs import blobs, resolved, run, table, tradeoff

SAMPLE = 300
RARE, THREE = blobs([1_900, 100], spread=0.9), blobs([1_000, 500, 100], spread=0.9)
QUICK = {"generations": 3, "folds": 2}
MISSES = Selection(limits=[{"true": 1, "max": 0.2}])


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    for name in (
        "gradient_boosting",
        "mlr",
        "linear",
        "knn",
        "svm",
        "random_forest",
        "tree",
        "scores",
    ):
        monkeypatch.setattr(family_class(name), "max_rows", SAMPLE)


def spec_of(family, **more):
    return JobSpec(data={"dataset": "rows", "target": "y"}, family={"name": family}, **more)


def left_out(warnings):
    return [each.figures for each in notices_of(warnings) if each.code == "rows_left_out"]


def test_the_sample_keeps_the_rare_class_and_is_weighted_back():
    _, dataset = resolved(RARE, "mlr")
    sample = dataset.sampled().search
    assert np.bincount(sample.y).tolist() == [225, 75]
    assert np.bincount(sample.y, sample.counted) == pytest.approx([1_425, 75])


@pytest.mark.parametrize("family", ["gradient_boosting", "mlr", "knn", "svm", "random_forest"])
def test_a_stored_front_sets_its_rule_on_all_the_rows(family):
    family = {"name": family, "ranges": {"trees": 150} if family == "random_forest" else {}}
    outcome = read_front(write_front(run(RARE, family, generations=2)))
    choice, predictor = select(outcome, MISSES)
    assert outcome.result.rows == {"search": 1_500, "test": 500}
    assert np.sum(choice.estimates["search"].confusion, axis=1).tolist() == [1_425, 75]
    assert not left_out(choice.warnings)
    x, y = blobs([19_000, 1_000], spread=0.9, seed=1)
    assert np.mean(np.array(predictor.predict(table(x, y)))[y == 1] == 0) < 0.2
    assert predictor.probabilities(table(x, y))[:, 1].mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("family", ["gradient_boosting", "mlr"])
def test_the_last_fit_is_that_of_every_row(family):
    outcome = run(RARE, family, **QUICK)
    learner, rows = outcome.problem.learner, outcome.dataset.search
    params = learner.genome.params(outcome.members.models.genes[0])
    if family == "mlr":  # as much penalty for each row as the folds had
        folds = outcome.spec.search.folds
        params["penalty"] *= folds / (folds - 1)
    expected = learner.family.fit(params, rows.x, rows.y, outcome.spec.search.seed)
    np.testing.assert_equal(outcome.fitted(0).state, expected)


@pytest.mark.parametrize(
    "problem", [{}, {"kind": "separability"}, tradeoff("log_loss", "n_features")], ids=str
)
def test_every_problem_ends_on_all_the_rows(problem):
    outcome = read_front(write_front(run(THREE, "mlr", problem=problem, cost_samples=20, **QUICK)))
    assert select(outcome, Selection())[0].estimates["search"].rows == 1_200
    best = outcome.result.best_model
    model = outcome.members.models.generations.tolist().index(best.model)
    y, probabilities = outcome.dataset.test.y, outcome.outputs(model, "test")
    expected = accuracy_score(y, probabilities.argmax(axis=1)), log_loss(y, probabilities)
    assert list(best.figures["test"].values()) == pytest.approx(expected, rel=1e-4)


def test_the_summaries_of_two_classes_and_of_a_regression():
    outcome = run(RARE, "mlr", **QUICK)
    y, scores = outcome.dataset.test.y, outcome.outputs(outcome.shortlist[0], "test")[:, 1]
    assert outcome.result.best_model.figures["test"] == pytest.approx(
        {"auc": roc_auc_score(y, scores), "average_precision": average_precision_score(y, scores)}
    )
    x = RARE[0]
    rows = x[:, 1:], x[:, 1] + np.random.default_rng(0).normal(0, 3, len(x))
    outcome = run(
        rows, "linear", problem=tradeoff("mse", "weight_norm", task="regression"), **QUICK
    )
    assert outcome.result.best_model.figures["search"] == pytest.approx({"rmse": 3}, abs=0.15)


def test_a_tree_that_is_made_for_a_selection_has_all_the_rows_too():
    limits = [*MISSES.limits, {"objective": "leaves", "max": 4}]
    choice = select(run(RARE, "tree", **QUICK), Selection(limits=limits))[0]
    assert choice.estimates["search"].rows == 1_500
    assert choice.parameters["leaves"] <= 4


def test_scores_are_not_sampled():
    y = RARE[1]
    rows = Table.from_frame({"1": np.random.default_rng(0).normal(2 * y), "y": y})
    _, dataset = resolve(spec_of("scores"), {"rows": rows}, Limits())
    assert (len(dataset.search), dataset.sample) == (1_500, None)


def test_max_rows_bounds_a_job_whose_models_and_refusals_say_so():
    outcome = run(RARE, "mlr", max_rows=600, **QUICK)
    figures = {"used": 600, "available": 1_500, "by_class": {"0": 855, "1": 45}}
    assert left_out(select(outcome, MISSES)[0].warnings) == [figures]
    with pytest.raises(Refusal) as refused:
        select(outcome, Selection(limits=[{"true": 1, "max": 0.05}]))
    assert refused.value.context["rows_left_out"] == figures


def test_a_crash_in_the_last_stage_keeps_the_finalists_that_were_judged(monkeypatch):
    problem, saved, judged = make_problem(*resolved(RARE, "mlr", **QUICK)), [], []
    executor, judge = InProcessExecutor(problem), in_process.judge

    def save(loop):
        if loop.statistics.finals == 1:
            saved.append(write_checkpoint(executor._archive.state()))

    whole = SearchLoop(problem, executor, save).run()
    monkeypatch.setattr(in_process, "judge", lambda *a: judged.append(a[1].place) or judge(*a))
    problem = make_problem(problem.spec, problem.dataset)
    resumed = SearchLoop(problem, InProcessExecutor(problem, read_checkpoint(saved[0]))).run()
    assert judged == [1]
    assert resumed.front_table("test") == whole.front_table("test")


def test_progress_covers_the_last_stage_where_a_cancel_keeps_the_samples_front():
    problem, seen = make_problem(*resolved(RARE, "mlr", **QUICK)), []

    def cancel(loop):
        seen.append(loop.progress())
        if loop.statistics.finals:
            raise Cancelled

    cancelled = read_front(
        write_front(SearchLoop(problem, InProcessExecutor(problem), cancel).run())
    )
    shares = [each.share for each in seen]
    assert shares == sorted(shares) and 0 < shares[-1] < 1
    assert seen[-1].stage == "all_rows" and seen[-1].seconds_left > 0
    assert (cancelled.result.stopped_by, cancelled.result.rows["search"]) == ("cancel", SAMPLE)
    assert left_out(select(cancelled, MISSES)[0].warnings)[0]["by_class"] == {"0": 1_200, "1": 0}
    longer = make_problem(extended(cancelled.spec, 3, 1, Limits()), cancelled.dataset.whole)
    outcome = SearchLoop(longer, InProcessExecutor(longer, cancelled.state.extended())).run()
    assert outcome.result.rows["search"] == 1_500


def test_a_job_that_memory_cannot_hold_is_refused_with_a_setting_that_lets_it_run():
    tables, limits = {"rows": table(*RARE)}, Limits(max_job_bytes=500_000)
    with pytest.raises(Refusal) as refused:
        resolve(spec_of("mlr"), tables, limits)
    assert (refused.value.field, refused.value.context["limit"]) == (
        "search.max_rows",
        "max_job_bytes",
    )
    search = QUICK | {"max_rows": refused.value.context["max_rows"]}
    assert len(run_in_process(*resolve(spec_of("mlr", search=search), tables, limits)).members)
    with pytest.raises(Refusal) as refused:
        resolve(spec_of("mlr", search=search), tables, Limits(max_job_bytes=1_000))
    assert refused.value.field == "data.dataset"


@pytest.mark.parametrize("seed", range(3))
def test_packed_features_are_the_encoded_ones(seed):
    rng, n = np.random.default_rng(seed), 600
    frame = pd.DataFrame(
        {
            "town": rng.choice([*"abcdef", None], n),
            "size": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            "when": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=n), "s"),
            "shop": [f"s{each}" for each in rng.zipf(1.5, n) % 40],
            "y": rng.integers(2, size=n),
        }
    )
    _, dataset = resolve(spec_of("mlr"), {"rows": Table.from_frame(frame)}, Limits())
    rows, encoder = dataset.search, dataset.encoder
    x = encoder.encode([rows.column(name, "") for name in encoder.features])
    assert isinstance(rows.features, Packed)
    np.testing.assert_array_equal(rows.x, x)
    chosen, columns = rng.permutation(len(x))[:50], rng.permutation(x.shape[1])[:9]
    part = rows.features.take(columns, axis=1)[chosen][5:]
    np.testing.assert_array_equal(list(part.T), x[chosen[5:]][:, columns].T)
    np.testing.assert_array_equal(np.asarray(part), x[chosen[5:]][:, columns])
