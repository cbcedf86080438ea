import html
import re

import pandas as pd
import pytest

import skerry
from tests.auditing.shifted import MISSES, misses, shifted
from tests.compatibility.recorded import RELEASES, serving
from tests.selection.loans import loans

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


@pytest.fixture(scope="module")
def model(job):
    return job.select(limits=[MISSES], by="sex")


def text_of_report(path):
    page = path.read_text()
    return html.unescape(re.sub(r"<[^>]+>", " ", page[page.index("<main") :]))


def test_a_shift_breaks_a_limit_and_retuning_mends_it(here, model):
    calm, n_datasets = model.audit(loans(5000, 3)), len(here.datasets())
    assert calm.verdict != "broken" and not calm.moved

    fresh, further = shifted(5000, 4), shifted(20_000, 5)
    with pytest.warns(skerry.SkerryWarning, match="A limit is broken"):
        audit = model.audit(fresh)
    assert audit.verdict == audit.limits[0].verdict == "broken"
    assert audit.limits[0].test.value == pytest.approx(misses(model.predict(fresh), fresh))
    assert audit.class_mix.moved and not audit.decision_mix.moved
    assert [each.rows for each in audit.groups] == fresh.groupby("sex").size().tolist()
    assert "broken" in str(audit)

    retuned = model.retune(fresh)
    assert (retuned.retuned_from, retuned.features) == (model.id, model.features)
    assert here.model(retuned.id).selection == model.selection
    assert misses(retuned.predict(further.drop(columns="y")), further) <= 0.2
    assert retuned.predict_proba(further)[:, 0].mean() == pytest.approx(
        (further.y == "bad").mean(), abs=0.02
    )
    assert not retuned.audit(further).moved
    assert len(here.datasets()) == n_datasets


def test_labels_can_come_under_another_name_or_beside_the_rows(model):
    rows = loans(500, 3)
    expected = model.audit(rows).confusion
    assert model.audit(rows.rename(columns={"y": "late"}), target="late").confusion == expected
    assert model.audit(rows.drop(columns="y"), rows.y).confusion == expected
    with pytest.raises(skerry.InvalidInput, match="no column 'y'"):
        model.audit(rows.drop(columns="y"))


def test_a_new_selection_replaces_the_old(model):
    retuned = model.retune(loans(2000, 3), costs={"bad": {"good": "amount"}}, actions={"ask": 0.5})
    assert (retuned.selection.method, retuned.limits, retuned.actions) == ("min_cost", [], ["ask"])
    with pytest.raises(skerry.LimitsUnmet):
        model.retune(loans(2000, 3), limits=[{"objective": "error_rate", "max": 0.01}])
    with pytest.raises(skerry.InvalidInput, match="needs a front"):
        model.retune(loans(2000, 3), method="knee")


def test_the_training_table_is_not_called_fresh(here, job, model):
    audit = model.audit(here.dataset(job.spec.data.dataset))
    assert (audit.own_rows, audit.verdict) == (audit.rows, None)


def test_the_report_gives_the_evidence(job, tmp_path):
    costs = {"bad": {"good": {"column": "amount", "times": 0.01}}}
    model = job.select(limits=[MISSES], by="sex", costs=costs, actions={"<b>ask": 0.6})
    text = text_of_report(model.report(tmp_path / "kept.html"))
    assert "“bad” taken for “good”: at most 0.2" in text
    assert "0.01 × the row's “amount”" in text and "“<b>ask”" in text
    assert "By “sex”, on the test rows" in text
    assert re.search(r"Decisions that change\s+p\s", text)
    assert "“sex” is a column that it reads" in text
    assert "<script" not in (tmp_path / "kept.html").read_text()


def test_the_report_takes_fresh_rows_and_a_retuned_model(model, tmp_path):
    fresh = shifted(3000, 4)
    assert "fresh rows: 1 broken" in text_of_report(model.report(tmp_path / "a.html", fresh))
    assert "not been checked" in text_of_report(model.retune(fresh).report(tmp_path / "b.html"))


def test_models_stored_by_the_first_release_have_it_all(tmp_path):
    with serving(RELEASES / "0.1.0", tmp_path) as api:
        for model in api.http.get("/v1/models").json()["items"]:
            path = f"/v1/models/{model['id']}"
            data = api.http.get(f"/v1/jobs/{model['job']}").json()["spec"]["data"]
            request = {"dataset": data["dataset"]}
            audit = api.http.post(f"{path}/audit", json=request).raise_for_status().json()
            assert audit["rows"] >= model["estimates"]["search"]["rows"]
            assert len(audit["limits"]) == len(model["limits"])
            assert "Caveats" in api.http.get(f"{path}/report").raise_for_status().text
            assert audit["own_rows"] == audit["rows"]
            retuned = api.http.post(f"{path}/retune", json=request).json()
            assert retuned["code"] == (
                "invalid_value" if model["classes"] else "unsupported_combination"
            )


def test_a_report_names_its_tables_and_their_dates(here, model, tmp_path):
    days = pd.date_range("2026-03-01", "2026-03-31", periods=500).round("s")
    march = here.upload(loans(500, 7).assign(day=days), name="March loans")
    text = model.report(tmp_path / "report.html", march).read_text()
    wanted = ["March loans", f"{march.created_at:%Y-%m-%d}", "2026-03-01", "2026-03-31"]
    assert [each for each in wanted if each not in text] == []
    assert "March loans" in model.retune(march).report(tmp_path / "new.html").read_text()
