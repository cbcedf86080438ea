"""`TunedDecisionRegressor`, and a regression's margin through the SDK and the command line."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

import skerry
from skerry import TunedDecisionRegressor as Tuned
from tests.selection.demand import FRESH, ROWS, SHORT, TEST, cost

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(Tuned(Ridge()), on_fail=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_limit_holds_on_new_rows_and_survives_a_pickle():
    tuned = pickle.loads(pickle.dumps(Tuned(Ridge(), limits=[SHORT]).fit(ROWS[["p"]], ROWS.y)))
    share = (tuned.predict(FRESH[["p"]]) < FRESH.y).mean()
    assert 0.07 < share <= 0.1
    assert tuned.audit(FRESH[["p"]], FRESH.y).limits[0].test.value == pytest.approx(share)
    assert tuned.audit(ROWS[["p"]], ROWS.y).own_rows == len(ROWS)
    line, ring = tuned.report_.plot_sides().data
    assert len(line.x) > 20 and ring.y == (tuned.report_.price.with_limits,)


def test_given_predictions_take_costs_and_groups_from_the_columns_beside_them():
    options = {"under_cost": "profit", "by": "shop", "rule_by_group": True}
    inside = Tuned("precomputed", **options).fit(ROWS[["shop", "p", "profit"]], ROWS.y)
    beside = Tuned("precomputed", **options).fit(ROWS.p.to_numpy(), ROWS.y, columns=ROWS)
    found = inside.predict(FRESH)
    assert found.tolist() == beside.predict(FRESH.p.to_numpy(), columns=FRESH).tolist()
    assert cost(FRESH, found, FRESH.profit) < 0.6 * cost(FRESH, FRESH.p, FRESH.profit)
    assert found.min() == 0


def test_weights_count_as_repeated_rows():
    weights = np.where(ROWS.shop == "wild", 9, 1)
    tuned = Tuned("precomputed", limits=[SHORT]).fit(ROWS.p, ROWS.y, weights)
    short = np.average(
        tuned.predict(FRESH.p) < FRESH.y, weights=np.where(FRESH.shop == "wild", 9, 1)
    )
    assert 0.06 < short <= 0.1


def test_a_retune_takes_a_new_selection_and_rows_with_no_label():
    tuned = Tuned(Ridge(), limits=[SHORT]).fit(ROWS[["p"]], ROWS.y)
    new = tuned.retune(TEST[["p"]], TEST.y.mask(TEST.index < 100), over_cost=4)
    assert (new.over_cost, new.limits, new.report_.estimates["search"].rows) == (4, None, 1400)
    assert (new.predict(FRESH[["p"]]) > FRESH.y).mean() == pytest.approx(0.2, abs=0.03)


def test_rows_in_time_are_told_by_their_dates_or_by_the_splitter():
    y = ROWS.y + 10 * np.sin(np.arange(len(ROWS)) / 30)
    dated = ROWS[["p"]].set_index(pd.date_range("2020", periods=len(ROWS)))
    for X, cv in ((dated, 5), (ROWS[["p"]], TimeSeriesSplit())):
        search = Tuned(Ridge(), limits=[SHORT], cv=cv).fit(X, y).report_.estimates["search"]
        assert search.rows < len(y) and search.effective_rows < search.rows / 4


@pytest.mark.parametrize(
    ("tuned", "X", "code"),
    [
        (Tuned(LogisticRegression(), under_cost=3), ROWS[["p"]], "unsupported_combination"),
        (Tuned("precomputed"), ROWS[["p", "noise"]], "invalid_value"),
        (Tuned("precomputed", under_cost=-1), ROWS.p, "invalid_request"),
        (Tuned("precomputed", under_cost=0), ROWS.p, "invalid_request"),
        (Tuned("precomputed", method="knee"), ROWS.p, "unsupported_combination"),
        (Tuned("precomputed", limits=[SHORT]), ROWS.p[:20], "limits_unmet"),
    ],
)
def test_bad_input_is_refused(tuned, X, code):
    with pytest.raises(skerry.SkerryError) as caught:
        tuned.fit(X, (ROWS.y[: len(X)] > 20).astype(int))
    assert caught.value.code == code


def test_a_kept_model_carries_its_margin_everywhere(here, tmp_path, capsys):
    from skerry_cli.main import main

    problem = {"kind": "tradeoff", "objectives": ["rmse", "mae"]}
    options = {"problem": problem, "search": {"generations": 2}}
    job = here.submit(here.upload(ROWS), "y", "linear", **options).wait(progress=False)
    model = job.select(under_cost=3, limits=[SHORT])
    found = model.predict(TEST)
    assert model.audit(TEST).cost.value == pytest.approx(cost(TEST, found, 3))
    assert skerry.load(model.download(tmp_path / "m.skerry")).predict(TEST).tolist() == list(found)
    assert "mean_over" in str(model) and len(model.plot_sides().data) == 2
    page = model.report(tmp_path / "report.html", TEST).read_text()
    assert "Each unit too low" in page and "Share of rows predicted too low" in page
    TEST.to_csv(tmp_path / "fresh.csv", index=False)
    files = [str(tmp_path / name) for name in ("m.skerry", "fresh.csv", "new.skerry")]
    wishes = ["--under-cost", "2*profit+1", "--max", "under_share=10%", "--json"]
    with pytest.raises(SystemExit) as ending:
        main(["retune", *files[:2], "-o", files[2], *wishes])
    answer = json.loads(capsys.readouterr().out)
    assert ending.value.code == 0 and answer["limits"][0]["met"] and answer["margin"]["steps"]
