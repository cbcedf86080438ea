"""One seeded case of each kind of data on which a limit must hold with no setting changed."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor, ExtraTreeClassifier

from benchmarks.local_jobs import run
from skerry import TunedDecisionClassifier
from skerry_engine.data.table import Table
from skerry_engine.data.units import find_copies
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.formats.model import read_model, write_model
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.evidence import design_effect
from skerry_engine.metrics.predictions import Refit, Targets
from skerry_engine.selection import select
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from tests.data.making import prepared, refusal

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

FAULTS = [{"true": 1, "max": 0.15}]
XS = ["heat", "noise", "load"]


def machines(n, seed, readings=1, share=0.4):
    """Each machine is faulty or not, and its readings differ by little."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).repeat(readings) * 1
    x = rng.normal(size=(n, 3)).repeat(readings, 0) + y[:, None] * [1.2, 0.7, 0]
    x += rng.normal(0, 0.05, x.shape)
    return pd.DataFrame(x, columns=XS).assign(y=y)


FRESH = machines(20_000, 99)


def misses(decisions, rows=FRESH):
    return 1 - np.asarray(decisions)[rows.y == 1].mean()


def chosen(rows, family, generations=2, **selection):
    outcome = run(rows, family, search={"generations": generations}).outcome
    outcome = read_front(write_front(outcome))
    choice, predictor = select(outcome, Selection(**{"limits": FAULTS} | selection))
    return outcome, choice, read_model(write_model(predictor))


def orders(n, seed, start):
    """Late orders take long to ship, or were placed on a Sunday. Newest first."""
    rng = np.random.default_rng(seed)
    placed = pd.Timestamp(start) + pd.to_timedelta(-np.sort(-rng.uniform(0, 60, n)), "D").round("s")
    wait = rng.uniform(0, 5, n)
    shipped = placed + pd.to_timedelta(wait, "D").round("s")
    y = ((wait > 4) | (placed.day_of_week == 6)) * 1
    return pd.DataFrame({"placed": placed, "shipped": shipped, "y": y})


@pytest.mark.parametrize("form", ["timestamps", "unix seconds"])
def test_dates_give_what_carries_over_and_the_latest_rows_are_held_out(form):
    rows, later = orders(1200, 0, "2025-01-01"), orders(2000, 1, "2026-06-01")
    if form == "unix seconds":
        for frame in (rows, later):
            for name in ("placed", "shipped"):
                frame[name] = frame[name].astype("datetime64[s]").astype(int)
        rows, later = (
            f.rename(columns={"placed": "placed_at", "shipped": "shipped_at"})
            for f in (rows, later)
        )
    outcome, _, predictor = chosen(rows, "tree")
    assert (outcome.spec.data.split, outcome.spec.data.order_by) == ("ordered", rows.columns[0])
    assert outcome.dataset.test.source.rows.max() < outcome.dataset.search.source.rows.min()
    assert np.mean(predictor.predict(Table.from_frame(later)) == later.y) > 0.97


def test_a_raw_date_and_a_random_split_can_be_asked_for():
    rows = orders(200, 0, "2025-01-01")[["placed", "y"]]
    dataset = prepared(rows, kinds={"placed": "number"}, split="random", test_fraction=0.25)
    assert np.corrcoef(dataset.search.x[:, 0], dataset.search.source.rows)[0, 1] < -0.98
    assert dataset.test.source.rows.max() > 150
    assert refusal(prepared, rows.assign(placed="2025-01-01")).code == "no_features"


def test_a_repeated_id_groups_the_rows_and_a_few_levels_are_a_category():
    rows = machines(250, 0, readings=6)
    rows.insert(0, "machine_id", np.arange(1500) // 6)
    rows.insert(0, "plant_id", np.arange(1500) // 6 % 15)
    outcome, choice, predictor = chosen(rows, "knn")
    assert (outcome.spec.data.group, choice.features) == ("machine_id", ["plant_id", *XS])
    assert choice.estimates["test"].effective_rows == pytest.approx(63, abs=2)
    assert misses(predictor.predict(Table.from_frame(FRESH.assign(plant_id=3)))) <= 0.15
    assert prepared(rows, independent_rows=True).search.groups is None


def payments(n=2400):
    """Customers come back all along, each with a leaning, and the sign of `x` turns at the end."""
    rng = np.random.default_rng(0)
    x, customer = rng.normal(size=n), rng.integers(120, size=n)
    risk = np.where(np.arange(n) < 0.75 * n, 3, -3) * x + rng.normal(0, 1.5, 120)[customer]
    paid = pd.date_range("2025-01-01", periods=n, freq="7h")
    y = (risk + rng.normal(size=n) > 0) * 1
    return pd.DataFrame({"paid": paid, "customer_id": customer, "x": x, "y": y})


def test_ids_that_come_back_are_split_by_time_and_still_count_for_less():
    outcome, choice, predictor = chosen(payments(), "mlr")
    assert predictor.labelling.group == "customer_id"  # for audits of too few to be found again
    assert outcome.dataset.search.source.rows.max() < outcome.dataset.test.source.rows.min()
    assert all(
        f.train.max() < 1800 * k / 5 for k, f in enumerate(outcome.problem.learner.cv.folds, 1)
    )
    assert choice.limits[0].verdict == "broken" and "customer_id" not in choice.features
    assert choice.estimates["search"].effective_rows < 0.8 * choice.estimates["search"].rows


def test_dated_ids_stay_together_if_named_or_if_each_has_one_target():
    named = prepared(payments(), group="customer_id", test_fraction=0.25)
    rows = payments().eval("y = customer_id % 2")
    rows.loc[700, "y"] ^= 1  # a stray label changes nothing
    found = prepared(rows, test_fraction=0.25)
    with pytest.raises(Refusal) as caught:
        run(rows[:2000], "mlr", rows[2000:].rename(columns={"customer_id": "Customer_ID"}))
    assert caught.value.field == "data.test_dataset"
    for dataset in (named, found):
        seen, held = (
            set(r.column("customer_id", "").numbers()) for r in (dataset.search, dataset.test)
        )
        assert seen.isdisjoint(held)


def test_the_wrappers_folds_follow_time_past_returning_ids_and_a_late_rare_class():
    spans = []

    class Spy(DummyClassifier):
        def fit(self, X, y):
            assert len(set(y)) == 2
            self.last_ = X.paid.max()
            return super().fit(X, y)

        def predict_proba(self, X):
            spans.append((self.last_, X.paid.min()))
            return super().predict_proba(X)

    rows = payments()
    TunedDecisionClassifier(Spy()).fit(rows.iloc[:, :3], rows.y * (rows.index > 500))
    folds = [(fitted, held) for fitted, held in spans if fitted < rows.paid.max()]
    assert len(folds) == 4 and all(fitted < held for fitted, held in folds)
    X, weights = rows.set_index("paid")[["x"]], (rows.index >= 500) * 1.0
    tuned = TunedDecisionClassifier(LogisticRegression()).fit(X, rows.y, weights)
    assert tuned.report_.estimates["search"].rows == 1600


@pytest.mark.parametrize("cv", [5, KFold(4, shuffle=True, random_state=0)])
@pytest.mark.parametrize("told", ["groups", "an id in X", "nothing, of copies"])
def test_the_wrapper_keeps_rows_that_belong_together_in_one_fold(told, cv):
    rows, model = machines(300, 1, readings=5), KNeighborsClassifier(25)
    X, groups, fresh = rows[XS], np.arange(1500) // 5, FRESH[XS]
    if told == "an id in X":
        X, fresh = X.assign(unit_id=groups), fresh.assign(unit_id=150)
        model = ExtraTreesClassifier(20, random_state=0)
    elif told == "nothing, of copies":
        X = X.iloc[groups * 5]
    tuned = TunedDecisionClassifier(model, limits=FAULTS, cv=cv)
    tuned.fit(X, rows.y, groups=groups if told == "groups" else None)
    assert tuned.report_.estimates["search"].effective_rows == pytest.approx(300, abs=5)
    assert misses(tuned.predict(fresh)) <= 0.15


def test_groups_whose_rows_are_unalike_keep_their_evidence():
    rows = machines(3000, 2)
    tuned = TunedDecisionClassifier(LogisticRegression(), limits=FAULTS)
    worth = tuned.fit(rows[XS], rows.y, groups=np.arange(3000) % 100).report_.estimates["search"]
    assert worth.effective_rows > 2000


@pytest.mark.parametrize("seed", range(3))
def test_the_design_effect_is_that_of_the_variance_of_a_mean(seed):
    rng = np.random.default_rng(seed)
    units = np.arange(4000) // 8
    values = rng.normal(size=500)[units] + rng.normal(size=4000)  # half the variance is shared
    found = design_effect(units, np.ones(4000), [values])
    assert found == pytest.approx(1 + 7 * 0.5, rel=0.1)


@pytest.mark.parametrize("is_noisy", [False, True])
def test_equal_rows_of_a_few_coarse_columns_are_no_copies(is_noisy):
    rng = np.random.default_rng(0)
    trait = rng.random((3000, 1))
    answers = (rng.random((3000, 20 if is_noisy else 7)) < trait) * 1
    y = rng.random(3000) < 0.2 + 0.6 * trait[:, 0] if is_noisy else answers.sum(axis=1) > 3
    assert prepared(pd.DataFrame(answers).add_prefix("q").assign(y=y)).search.groups is None


def test_a_rule_suits_the_coarse_fit_that_is_shipped():
    broken = 0
    for seed in range(20):
        rows, tree = machines(1500, seed), ExtraTreeClassifier(max_leaf_nodes=6, random_state=0)
        tuned = TunedDecisionClassifier(tree, limits=FAULTS).fit(rows[XS], rows.y)
        broken += misses(tuned.predict(FRESH[XS])) > 0.15
    assert broken <= 1


def test_a_tree_job_counts_its_shipped_leaves():
    family = {"name": "tree", "ranges": {"leaves": 4}}
    for seed in range(4):
        _, choice, predictor = chosen(machines(4000, seed), family)
        truly = misses(predictor.predict(Table.from_frame(FRESH)))
        assert truly == pytest.approx(choice.limits[0].value, abs=0.03) and truly <= 0.15


def test_a_strongly_shrunk_fit_is_shipped_with_the_folds_spread_of_scores():
    rows = machines(4000, 0, share=0.05)
    family = {"name": "mlr", "ranges": {"penalty": 1000}}
    outcome, _, predictor = chosen(rows, family)
    (in_folds,) = {each.tobytes(): each for each in outcome.stored_outputs.values()}.values()
    shipped = predictor.probabilities(Table.from_frame(rows))
    spreads = [np.log(each[:, 1] / each[:, 0]).std() for each in (shipped, in_folds)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.04)


def test_sure_scores_that_round_alike_are_not_copies():
    rng = np.random.default_rng(0)
    y = rng.integers(60, size=3000)
    logits = rng.normal(size=(3000, 60)) + np.eye(60)[y] * rng.uniform(0, 24, (3000, 1))
    scores = softmax(logits, axis=1).round(5)
    assert len(np.unique(scores, axis=0)) < 2500
    codes = find_copies(list(scores.T), y)
    assert codes is None or len(np.unique(codes)) > 2970
    unsure = np.flatnonzero(scores.max(axis=1) < 0.9)[:200]
    again = np.concatenate([np.arange(3000), unsure])
    assert (find_copies(list(scores[again].T), y[again])[3000:] == unsure).all()


def test_corrected_counts_are_the_folds_plus_the_shipped_fits_less_the_flattery():
    rng = np.random.default_rng(0)
    y, folds = (
        rng.integers(2, size=600),
        [np.flatnonzero(np.arange(600) % 3 != k) for k in range(3)],
    )
    held_out, shipped, *own = rng.integers(2, size=(5, 600))
    refit = Refit.of(shipped, [(rows, each[rows]) for rows, each in zip(folds, own, strict=True)])
    found = Targets(y, CellLayout(2)).confusions(held_out, (refit, refit.outputs)).matrices()[0]

    def naive(decisions, rows=slice(None)):
        return np.bincount((2 * y + decisions)[rows], minlength=4).reshape(2, 2)

    flattery = sum(naive(each, rows) for rows, each in zip(folds, own, strict=True)) / 2
    np.testing.assert_allclose(found, naive(held_out) + naive(shipped) - flattery, atol=0.5)


def test_only_coarse_outputs_with_levels_of_their_own_are_corrected():
    rng = np.random.default_rng(0)
    smooth, votes = rng.random((900, 1)), rng.integers(11, size=(900, 1)) / 10
    leaves = DecisionTreeRegressor(max_depth=3).fit(smooth, votes).predict(smooth)[:, None]
    cases = [(smooth, smooth + 1e-3), (votes, votes[::-1]), (leaves, leaves + 1e-3)]
    assert [Refit.is_needed(*case) for case in cases] == [False, False, True]


def test_rows_sorted_by_class_or_by_a_feature_cost_nothing():
    rows, tuned = (
        machines(1500, 3),
        TunedDecisionClassifier(KNeighborsClassifier(40), limits=FAULTS),
    )
    flagged = [
        tuned.fit(each[XS], each.y).predict(FRESH[XS]).mean()
        for each in (rows, rows.sort_values("heat"))
    ]
    assert flagged[1] == pytest.approx(flagged[0], abs=0.05)


def test_heavy_rows_that_were_not_drawn_are_allowed_for():
    """No faulty machine of the thinned band is drawn, though 12% of them are in it."""
    rows = machines(3000, 4).assign(p=lambda f: 1 / (1 + np.exp(-f.heat)))
    is_thinned = rows.heat < 0
    rows = rows[~is_thinned | ((rows.y == 0) & (np.arange(3000) % 30 == 0))]
    weights = np.where(rows.heat < 0, 30, 1)
    tuned = TunedDecisionClassifier("precomputed", limits=[{"true": 1, "max": 0.04}])
    tuned.fit(rows.p, rows.y, weights)
    assert misses(tuned.predict(1 / (1 + np.exp(-FRESH.heat)))) <= 0.04


def test_weights_that_go_by_class_alone_cost_no_evidence():
    rows = machines(2000, 5).assign(p=lambda f: 1 / (1 + np.exp(-f.heat)))
    aim = {"true": 0}
    tuned = TunedDecisionClassifier("precomputed", aim=aim, limits=FAULTS)
    cuts = [tuned.fit(rows.p, rows.y, w).report_.threshold for w in (None, np.where(rows.y, 1, 50))]
    assert cuts[1] == pytest.approx(cuts[0], abs=0.005)


def test_a_limit_alone_means_the_fewest_mistakes_and_says_when_it_does_not_bind():
    rows, limits = machines(3000, 6, share=0.1), [{"true": 0, "max": 0.2}]
    outcome, idle, _ = chosen(rows, "mlr", limits=limits)
    assert (idle.selection.method, idle.limits[0].binds) == ("min_cost", False)
    assert idle.limits[0].value < 0.05
    used = select(outcome, Selection(limits=limits, aim=idle.limits[0].used_up_by))[0]
    assert used.limits[0].binds and used.limits[0].bound > 0.19
    assert select(outcome, Selection())[0].selection.method == "farthest"


def test_a_regressions_limit_alone_means_the_least_error_and_holds_with_confidence():
    rows = machines(400, 7).assign(y=lambda f: f.heat + f.noise / 2 + f.load / 4 + f.y)
    problem = {"kind": "tradeoff", "objectives": ["mae", "n_features"], "select_features": True}
    outcome = run(rows, "linear", problem=problem).outcome
    choice = select(outcome, Selection(limits=[{"objective": "mae", "max": 5}]))[0]
    assert len(choice.features) == 3 and choice.limits[0].bound > choice.limits[0].value
