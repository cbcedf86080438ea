import json
import pickle
import pickletools
from contextlib import nullcontext

import numpy as np
import onnxruntime
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skerry
from skerry_cli.main import main
from tests.auditing.shifted import MISSES, misses, shifted
from tests.compatibility.recorded import RELEASES
from tests.export.helpers import run
from tests.selection.loans import loans, triage

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

ROWS, MOVED, FURTHER = loans(1000, 3), shifted(5000, 4), shifted(20_000, 5)
X, SEARCH = ROWS.drop(columns="y"), {"generations": 2, "cost_samples": 50}


@pytest.fixture
def loaded(tmp_path):
    return lambda model: skerry.load(model.download(tmp_path / "model.skerry"))


@pytest.fixture(scope="module")
def model(job):
    return job.select(limits=[MISSES], by="sex")


def test_it_works_wherever_scikit_learn_takes_a_fitted_classifier(model, loaded):
    estimator, decisions = loaded(model), model.predict(X)
    assert is_classifier(estimator)
    pipeline = make_pipeline(FunctionTransformer(), estimator)
    for wrapped in (pipeline, clone(pipeline).fit(X, ROWS.y), FrozenEstimator(estimator)):
        assert (wrapped.predict(X) == decisions).all()
    assert "Estimator" in pipeline._repr_html_()
    auc = roc_auc_score(ROWS.y == "good", model.predict_proba(X)[:, 1])
    assert get_scorer("roc_auc")(estimator, X, ROWS.y) == pytest.approx(auc)
    accuracy = np.mean(decisions == ROWS.y)
    assert cross_val_score(estimator, X, ROWS.y).mean() == pytest.approx(accuracy)
    found = permutation_importance(estimator, X, ROWS.y, n_repeats=2, random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "p"
    assert CalibratedClassifierCV(FrozenEstimator(estimator)).fit(X, ROWS.y).score(X, ROWS.y) > 0.7


def test_it_carries_its_figures_and_pickles_as_its_file(model, loaded):
    data = pickle.dumps(loaded(model))
    names = [value for _, value, _ in pickletools.genops(data) if isinstance(value, str)]
    assert names == ["skerry", "load"]
    again = pickle.loads(data)
    assert (again.selection_, again.report_.estimates) == (model.selection, model.estimates)
    assert again.audit(MOVED).model_dump() == model.audit(MOVED).model_dump()
    assert again.retune(MOVED).report_.cost_matrix == model.retune(MOVED).cost_matrix


def test_a_file_of_the_first_release_says_what_it_lacks():
    old = skerry.load(RELEASES / "0.1.0" / "model.skerry")
    assert pickle.loads(pickle.dumps(old)).report_ is None
    for call in (old.audit, old.retune):
        with pytest.raises(skerry.InvalidInput, match="which did not write the target"):
            call(ROWS)


def test_an_audit_keeps_the_models_groups_and_priors(job, loaded):
    limits = [MISSES | {"max": 0.5, "each_group": True}]
    estimator = loaded(job.select(limits=limits, by="sex", priors={"bad": 0.1}))
    audit = estimator.audit(MOVED.assign(sex=MOVED.sex.replace("m", "x")))
    assert [(each.group, each.rows > 0) for each in audit.groups] == [("f", True), ("m", False)]
    assert (audit.verdict, audit.limits[0].test_group) == ("unsure", "m")
    assert "has not seen: 'x'" in " ".join(audit.warnings)
    (_, miss), (alarm, _) = ([rate.value for rate in row] for row in audit.rates)
    assert audit.error_rate.value == pytest.approx(0.1 * miss + 0.9 * alarm)


def test_rows_that_lack_a_class_a_group_or_their_labels(job, model, loaded):
    estimator = loaded(model)
    only_good = estimator.audit(ROWS[ROWS.y == "good"].drop(columns="sex").assign(sex="f"))
    assert only_good.verdict == "unsure" and only_good.class_mix.moved
    gap = {"objective": "recall", "class": "good", "max_gap": 0.5}
    assert (
        loaded(job.select(limits=[gap], by="sex")).audit(ROWS.assign(sex="f")).verdict == "unsure"
    )
    assert estimator.audit(ROWS.assign(y=ROWS.y.mask(ROWS.index < 10))).rows == 990
    with pytest.raises(skerry.InvalidInput, match="Too few rows of class 'bad'"):
        estimator.retune(ROWS[ROWS.y == "good"])
    with pytest.raises(skerry.InvalidInput, match="'fraud' in row 1, a class that"):
        estimator.audit(ROWS.assign(y=ROWS.y.mask(ROWS.index < 10, "fraud")))


def test_a_fronts_method_keeps_its_costs_through_retunes(job, loaded):
    free = loaded(job.select("knee"))
    assert free.retune(MOVED).report_.cost_matrix == free.report_.cost_matrix
    limited = loaded(job.select("knee", limits=[MISSES]))
    once = limited.retune(MOVED)
    assert misses(once.predict(FURTHER), FURTHER) <= 0.2
    assert once.retune(ROWS).report_.cost_matrix == limited.retune(ROWS).report_.cost_matrix


def test_retuned_scores_keep_a_threshold_on_the_raw_score(here, loaded, tmp_path):
    family = {"name": "scores", "columns": {"bad": "p"}}
    job = here.submit(loans(2000, 0).assign(w=1), "y", family, weight="w").wait()
    model = job.select(costs={"bad": {"good": 1.5}}, by="sex")
    weighted = MOVED.assign(w=np.where(MOVED.y == "good", 2, 1)).drop(columns="sex")
    retuned = loaded(model).retune(weighted)
    assert "no figures by group" in " ".join(retuned.report_.warnings)
    decisions = retuned.predict(FURTHER)
    assert ((FURTHER.p > retuned.report_.threshold) == (decisions == "bad")).all()
    bad = retuned.predict_proba(weighted)[:, 0]
    truth = np.average(weighted.y == "bad", weights=weighted.w)
    assert np.average(bad, weights=weighted.w) == pytest.approx(truth, abs=0.005)
    session = onnxruntime.InferenceSession(retuned.save(tmp_path / "retuned.onnx"))
    assert (run(session, FURTHER)["decision"] == decisions).all()
    assert "Decisions that change" in model.retune(weighted).report(tmp_path / "r.html").read_text()
    with pytest.raises(skerry.InvalidInput, match="no column 'w'"):
        model.audit(MOVED)


def test_scores_of_three_classes_are_recalibrated(here, loaded):
    job = here.submit(triage(600, 0), "y", "scores", search=SEARCH).wait()
    rows = triage(4000, 1).query("y != 'a' or index % 4 == 0")
    probabilities = loaded(job.select()).retune(rows).predict_proba(rows)
    assert probabilities[:, 0].mean() == pytest.approx((rows.y == "a").mean(), abs=0.005)


def test_an_ensemble_with_a_limit_that_no_rule_moves(here, loaded, tmp_path):
    problem = {"kind": "tradeoff", "objectives": ["log_loss", "n_features"]}
    search = {"generations": 8}
    job = here.submit(ROWS, "y", "mlr", problem=problem, search=search, validation_fraction=0.2)
    few = {"objective": "n_features", "max": 6}
    model = job.select(ensemble=2, limits=[few, MISSES])
    assert [each.verdict for each in model.audit(MOVED).limits] == [None, "broken"]
    retuned = loaded(model).retune(MOVED)
    assert retuned.report_.ensemble == model.ensemble
    assert retuned.report_.limits[0].value == len(model.features)
    assert misses(retuned.predict(FURTHER), FURTHER) <= 0.2
    with pytest.raises(skerry.LimitsUnmet, match="log_loss"):
        model.retune(MOVED, limits=[{"objective": "log_loss", "max": 0.1}])
    assert job.select(aim={"objective": "log_loss"}).retune(MOVED).report(tmp_path / "a").exists()


def test_a_regression_is_audited_and_with_no_margin_has_nothing_to_retune(here, loaded, tmp_path):
    rows = X.assign(z=3 * X.p + X.balance / 10)
    quantile = {"name": "error_quantile", "quantile": 0.9}
    problem = {"kind": "tradeoff", "objectives": ["mse", quantile]}
    job = here.submit(rows, "z", "knn", problem=problem, search={"generations": 2})
    model = job.select(limits=[{"objective": "mse", "max": 0.3}], by="sex")
    estimator = loaded(model)
    assert is_regressor(estimator) and estimator.score(X, rows.z) > 0.5
    audit = estimator.audit(X, rows.z + 2)
    errors = np.abs(estimator.predict(X) - rows.z - 2)
    assert (audit.verdict, audit.class_mix, len(audit.groups)) == ("broken", None, 2)
    assert audit.limits[0].test.value == pytest.approx(np.mean(errors**2))
    assert audit.objectives["error_quantile:0.9"].value == pytest.approx(errors.quantile(0.9))
    assert "mean absolute error" in model.report(tmp_path / "report.html").read_text()
    with pytest.raises(skerry.InvalidInput) as caught:
        estimator.retune(X, rows.z + 2)
    assert caught.value.code == "unsupported_combination"


@pytest.mark.parametrize("by_id", [False, True])
def test_a_nightly_job_can_go_by_the_exit_code(by_id, here, model, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("skerry_cli.options.Server.for_records", lambda _: nullcontext(here))

    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, capsys.readouterr().out

    old, new = model.id if by_id else model.download(tmp_path / "old.skerry"), tmp_path / "n.skerry"
    MOVED.to_csv(moved := tmp_path / "moved.csv", index=False, sep=";", decimal=",")
    loans(500, 3).to_csv(calm := tmp_path / "calm.csv", index=False)
    code, out = command("audit", old, moved, "--json")
    assert (code, json.loads(out)["verdict"]) == (3, "broken")
    assert command("audit", old, calm, "--fail-if-moved")[0] == 0
    assert command("audit", old, calm, "--fail-if-unsure")[0] == 3
    assert command("audit", old, calm, "--target", "label")[0] == 2
    assert command("retune", old, moved, "-o", new, "--min", "recall:bad=0.9")[0] == 0
    assert skerry.load(new).selection_.limits[0].min == 0.9
    assert command("audit", new, calm, "--fail-if-moved")[0] == 5
    assert command("report", model.id, "-o", new, *(["--audit", moved] * by_id))[0] == 0
    assert ("Fresh rows" in new.read_text()) == by_id
