"""A model does what its report says, wherever it is used."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from skerry_engine.data.table import Table
from skerry_engine.families.registry import describe_families
from skerry_engine.formats import model as model_file
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.formats.model import read_model, write_model
from skerry_engine.kernels.calibration import softmax
from skerry_schema.errors import Refusal
from tests.engine.jobs import blobs, run, table, tradeoff
from tests.selection.helpers import (
    TEST,
    TRAIN,
    VALIDATION,
    choose,
    confusion,
    keep,
    objectives,
    refused,
)

CLASSIFIERS = [f.name for f in describe_families() if "classification" in f.tasks]
SELECTIONS = [{}, {"costs": {"2": {"0": 9}}}, {"limits": [{"true": 1, "max": 0.12}]}]


def assert_predicts_its_report(outcome, rows, **selection):
    choice, predictor = keep(outcome, **selection)
    for model in (predictor, read_model(write_model(predictor))):
        counts = confusion(rows[1], model.predict(table(*rows)), len(choice.classes))
        assert counts.tolist() == choice.estimates["test"].confusion
    return choice, model


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_every_family_predicts_its_test_confusion_matrix(family):
    train, test = blobs([50, 60, 30], width=3), blobs([50, 50, 50], width=3, seed=1)
    if family == "scores":
        train, test = ((softmax(x), y) for x, y in (train, test))
        family = {"name": "scores", "columns": {str(k): f"x{k}" for k in range(3)}}
    outcome = run(train, family, test=test, generations=1, cost_samples=30, folds=2)
    outcome = read_front(write_front(outcome))
    for selection in SELECTIONS:
        choice, model = assert_predicts_its_report(outcome, test, **selection)
        by_hand = (model.probabilities(test[0]) @ choice.cost_matrix).argmin(axis=1)
        assert model.predict(test[0]) == by_hand.tolist()
        if choice.member is not None:
            assert objectives(choice, "test") == pytest.approx(
                outcome.values("test")[choice.member]
            )


@pytest.mark.parametrize(
    "selection", [*SELECTIONS, {"ensemble": 3}, {"ensemble": 3, **SELECTIONS[2]}]
)
@pytest.mark.parametrize("job", ["roc", "subsets", "separability"])
def test_every_kind_of_front_predicts_its_test_confusion_matrix(request, job, selection):
    assert_predicts_its_report(request.getfixturevalue(job), TEST, **selection)


@pytest.mark.parametrize("job", ["subsets", "separability", "regression"])
def test_a_member_reports_the_fronts_own_figures(request, job):
    outcome = request.getfixturevalue(job)
    choice, _ = keep(outcome, member=1)
    for split, report in choice.estimates.items():
        assert objectives(choice, split) == pytest.approx(outcome.values(split)[1])
        first = next(iter(report.objectives.values()))
        assert first.low < first.value < first.high and first.covers == "rows"


def test_every_regression_error_has_an_interval_that_covers_fresh_rows():
    def rows(count, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, count))
        return x[:, None], x + noise

    names = ["mse", "rmse", "mae", "return", {"name": "error_quantile", "quantile": 0.9}]
    problem = tradeoff(*names, {"name": "outside_tolerance", "tolerance": 1})
    outcome = run(rows(400, 0), "linear", test=rows(50_000, 1), problem=problem, generations=1)
    choice, _ = keep(outcome, limits=[{"objective": "outside_tolerance", "max": 0.5}])
    assert choice.limits[0].bound > choice.limits[0].value
    for name, estimate in choice.estimates["search"].objectives.items():
        assert estimate.low < choice.estimates["test"].objectives[name].value < estimate.high
        assert estimate.high - estimate.low < 0.5 * estimate.value


def test_a_model_needs_only_its_own_columns(subsets):
    choice, predictor = keep(subsets, limits=[{"objective": "n_features", "min": 2, "max": 2}])
    assert predictor.features == choice.features and len(choice.features) == 2
    columns = {name: TEST[0][:, int(name[1:])] for name in reversed(choice.features)}
    assert predictor.predict(Table.from_frame(columns)) == predictor.predict(table(*TEST))


@pytest.mark.parametrize("labels", [(False, True), (3, 10), ("no", "yes")])
def test_labels_come_back_in_their_own_type(labels):
    x, y = blobs([30, 30], spread=9)
    _, predictor = keep(run((x, np.array(labels)[y]), generations=1))
    predicted = read_model(write_model(predictor)).predict(x)
    assert [(type(each), each) for each in predicted] == [(type(labels[k]), labels[k]) for k in y]


def test_no_rows_give_no_predictions(roc, regression):
    nothing, classifier, regressor = Table.from_records([]), keep(roc)[1], keep(regression)[1]
    assert classifier.predict(nothing) == regressor.predict(nothing) == []
    assert classifier.probabilities(nothing).shape == (0, 3)
    with pytest.raises(Refusal, match="no probabilities"):
        regressor.probabilities(nothing)


def test_test_labels_change_no_choice(roc):
    shuffled = TEST[0], np.random.default_rng(0).permutation(TEST[1])
    other = run(TRAIN, validation=VALIDATION, test=shuffled, generations=16, cost_samples=100)
    methods = ["weighted_product", "lexicographic", "most_dominating", "knee", "best_validation"]
    for selection in [*SELECTIONS, {"ensemble": 2}, *({"method": name} for name in methods)]:
        first, second = (keep(outcome, **selection)[0] for outcome in (roc, other))
        assert first.estimates.pop("test") != second.estimates.pop("test")
        for report in first.limits + second.limits:
            report.test = report.verdict = None
        assert first.limits == second.limits and first.cost_matrix == second.cost_matrix
        assert first.price == second.price and first.estimates == second.estimates
        assert first == choose(roc, **selection)


def test_a_class_with_no_test_rows_has_undefined_rates():
    x, y = TEST
    outcome = run(TRAIN, test=(x[y < 2], y[y < 2]), generations=1, cost_samples=5)
    report = keep(outcome, method="min_cost", priors={"2": 0.5})[0].estimates["test"]
    assert [rate.value for rate in report.rates[2]] == [None] * 3
    assert (
        report.error_rate.value is report.cost.value is report.objectives["rate:2->0"].high is None
    )
    assert report.rates[0][0].value > 0.5


def test_a_cancelled_job_gives_a_model_if_it_has_a_front():
    outcome = run(
        TRAIN, "mlr", validation=VALIDATION, test=TEST, generations=2, cost_samples=20, folds=2
    )
    cancelled = replace(outcome, held_out={}, fits={}, stored_outputs={})
    assert_predicts_its_report(cancelled, TEST, **SELECTIONS[2])
    assert "cancelled" in refused(cancelled, "unsupported_combination", ensemble=2).detail
    refused(replace(cancelled, order=np.empty(0, int)), "not_ready")


@pytest.mark.parametrize("problem", [{}, tradeoff("error_rate", "model_size")])
def test_a_selection_from_a_finished_job_fits_nothing(problem):
    outcome = run(
        TRAIN,
        "tree",
        validation=VALIDATION,
        problem=problem,
        generations=4,
        folds=2,
        cost_samples=9,
    )
    outcome = read_front(write_front(outcome))
    outcome.problem.learner.family.fit = None
    for selection in [*SELECTIONS, {"ensemble": 2}]:
        assert keep(outcome, **selection)[0].estimates["search"].error_rate.value < 0.5


def test_threads_can_share_an_outcome(subsets):
    shared = read_front(write_front(subsets))
    with ThreadPoolExecutor(6) as pool:
        choices = list(pool.map(lambda selection: choose(shared, **selection), SELECTIONS * 2))
    assert choices == [choose(subsets, **selection) for selection in SELECTIONS] * 2


def test_a_damaged_file_is_refused_or_predicts_the_same(roc):
    _, predictor = keep(roc)
    data, x = write_model(predictor), TEST[0][:20]
    for at in [*range(0, len(data), 97), *range(len(data) - 120, len(data))]:
        try:
            model = read_model(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        except Refusal as refusal:
            assert refusal.code == "unreadable_model"
        else:
            assert model.predict(x) == predictor.predict(x)


def test_a_foreign_file_is_refused_with_the_reason(roc):
    data = write_model(keep(roc)[1])
    kind, version = model_file.FORMAT, model_file.VERSION
    tree = unpack(kind, version, data)
    files = {
        "not a Skerry model": [b"", b"a,b\n1,2\n", data[: len(data) // 2], write_front(roc)],
        "Upgrade": [pack(kind, version + 1, tree)],
        "plugin": [pack(kind, version, tree | {"models": [tree["models"][0] | {"family": "x"}]})],
        "damaged": [pack(kind, version, {})],
    }
    for words, contents in files.items():
        for content in contents:
            with pytest.raises(Refusal, match=words) as caught:
                read_model(content)
            assert caught.value.code == "unreadable_model"


def test_predicting_needs_no_ray():
    script = "import sys, skerry_engine.formats.model; sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
