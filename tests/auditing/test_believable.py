"""Audits and retunes on selective labels, on the model's own rows, and night after night."""

import numpy as np
import pandas as pd
import pytest

import skerry
from skerry import TunedDecisionClassifier
from skerry_engine.formats.model import write_model
from tests.selection.test_defaults import FAULTS, FRESH, XS, chosen, machines, misses

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

OWN = machines(3000, 0)


@pytest.fixture(scope="module")
def model():
    limits = [*FAULTS, {"objective": "precision", "class": 1, "min": 0.3}]
    return skerry.load(write_model(chosen(OWN, "mlr", limits=limits)[2]))


def worn(n, seed):
    """Faulty machines now run cooler."""
    return machines(n, seed).assign(heat=lambda f: f.heat - 0.6 * f.y)


def inspected(model, rows, share):
    """Every flagged machine has a label, and this share of the others."""
    is_known = (model.predict(rows) == 1) | (np.random.default_rng(0).random(len(rows)) < share)
    return rows.assign(y=rows.y.where(is_known).astype("Int64"))


def test_labels_for_some_decisions_are_weighted_up(model):
    rows, later = worn(15_000, 1), worn(20_000, 2)
    audit = model.audit(some := inspected(model, rows, 0.1))
    assert (audit.verdict, audit.unlabelled_rows) == ("broken", some.y.isna().sum())
    assert audit.limits[0].test.value == pytest.approx(misses(model.predict(rows), rows), abs=0.03)
    assert not audit.class_mix.moved and audit.decision_mix.moved
    assert misses(model.retune(some).predict(later), later) <= 0.15


@pytest.mark.parametrize("are_dropped", [False, True])
def test_a_figure_that_needs_a_decision_with_no_labels_has_no_verdict(model, are_dropped):
    rows = inspected(model, worn(5000, 3), 0)
    rows = rows.dropna() if are_dropped else rows
    audit = model.audit(rows)
    assert [each.verdict for each in audit.limits] == [None, "confirmed"]
    assert (audit.verdict, audit.limits[0].test.value, audit.error_rate.value) == (None,) * 3
    assert audit.limits[1].test.value == pytest.approx(rows.y.mean())
    with pytest.raises(skerry.InvalidInput) as caught:
        model.retune(rows)
    assert caught.value.context["decisions"] == ["0"]


def test_a_model_that_has_stopped_flagging_is_broken(model):
    assert model.audit(machines(2000, 4).assign(heat=lambda f: f.heat - 30)).verdict == "broken"


def test_its_own_rows_are_known_in_any_order_and_left_out(model):
    again = model.audit(
        OWN.sample(frac=0.8, random_state=0).assign(note="copy")[["y", "note", *XS]]
    )
    assert (again.verdict, again.own_rows) == (None, 2400)
    mixed, fresh = model.audit(pd.concat([OWN, FRESH[:900]])), model.audit(FRESH[:900])
    assert (mixed.own_rows, fresh.own_rows, mixed.limits) == (3000, 0, fresh.limits)
    assert model.retune(FRESH[:900]).audit(FRESH[:900]).verdict is None
    with pytest.raises(skerry.InvalidInput):
        model.retune(OWN)


def test_coarse_rows_that_are_equal_by_chance_are_fresh():
    own, fresh = ((1 / (1 + np.exp(-rows.heat))).round(1) for rows in (OWN, FRESH))
    tuned = TunedDecisionClassifier("precomputed", limits=FAULTS).fit(own, OWN.y)
    assert (tuned.audit(fresh, FRESH.y).own_rows, tuned.audit(own, OWN.y).verdict) == (0, None)


@pytest.mark.parametrize("has_ids", [False, True])
def test_repeated_rows_are_no_more_evidence_in_an_audit(model, has_ids):
    rows = machines(150, 5, readings=20).assign(machine_id=np.arange(3000) // 20)
    rows = rows if has_ids else pd.concat([rows[::20][[*XS, "y"]]] * 20)
    audit = model.audit(rows)
    assert audit.effective_rows == pytest.approx(150, abs=2)
    assert audit.limits[0].test.high - audit.limits[0].test.low > 0.1


def test_one_bad_night_is_no_alarm_and_a_doubled_rate_is(model):
    rows = FRESH.assign(is_missed=(model.predict(FRESH) == 0) & (FRESH.y == 1))

    def night(n_missed):
        found = rows[(rows.y == 1) & ~rows.is_missed][: 400 - n_missed]
        return model.audit(
            pd.concat([rows[rows.is_missed][:n_missed], found, rows[rows.y == 0][:600]])
        )

    unlucky = night(76)  # one night in fifty, at the limit of 15%
    assert (unlucky.verdict, unlucky.notices[0].code) == ("unsure", "limit_may_be_broken")
    assert night(105).verdict == "broken"
