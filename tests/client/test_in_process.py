import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import skerry

SEARCH = {"generations": 4, "cost_samples": 100}


@pytest.fixture(scope="module")
def here():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKERRY_DATABASE_URL", "sqlite:///shared/not-to-be-joined.db")
        patch.setenv("SKERRY_API_KEYS", "team:0123456789abcdef")
        client = skerry.Client.in_process()
    with client:
        yield client


@pytest.fixture(scope="module")
def own_job(here, pets):
    return here.submit(pets, "pet", "mlr", search=SEARCH).wait()


def test_the_front_and_its_extension_are_the_servers(own_job, job):
    for ours, theirs in ((own_job, job), (own_job.extend(2), job.extend(2))):
        for split in ("search", "test"):
            assert ours.front(split).to_pandas().equals(theirs.front(split).to_pandas())
        assert ours.result.scores == theirs.result.scores


def test_selections_predictions_and_downloads_are_the_servers(own_job, job, pets, tmp_path):
    wish = {"limits": [{"true": "cat", "max": 0.1}]}
    assert own_job.preview(**wish).estimates == job.preview(**wish).estimates
    model, expected = own_job.select(**wish), job.select(**wish).predict(pets)
    np.testing.assert_array_equal(model.predict(pets), expected)
    np.testing.assert_array_equal(
        skerry.load(model.download(tmp_path / "m")).predict(pets), expected
    )
    with pytest.raises(skerry.InvalidInput, match="Did you mean 'cat'"):
        own_job.select(costs={"catt": {"dog": 2}})


def test_a_comparison_of_an_uploaded_file(here, pets_file):
    comparison = here.compare(pets_file, "pet", ["mlr", "knn"], search=SEARCH).wait()
    assert sorted(comparison.tables[0].ranking) == ["knn", "mlr"]


def test_events_arrive_while_a_job_runs_and_it_can_be_cancelled(here, pets):
    job = here.submit(pets, "pet", "knn", search={"preset": "paper", "generations": 100_000})
    next(event for event in job.events() if event.progress and event.progress.generations)
    assert job.cancel().status == "cancelled"
    assert len(job.front()) > 0


def test_closing_ends_a_running_job_and_leaves_no_file(pets, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with skerry.Client.in_process() as client:
        job = client.submit(pets, "pet", "knn", search={"preset": "paper", "generations": 100_000})
        next(event for event in job.events() if event.progress)
    for thread in threading.enumerate():
        if thread.name == job.id:
            thread.join()
    assert not list(tmp_path.iterdir())
    with pytest.raises(skerry.Unreachable, match="closed"):
        job.refresh()


SCRIPT = """
import sys, psutil, skerry
client = skerry.Client.in_process()
print(client.scores([0, 1] * 20, [0.2, 0.7] * 20, [0, 1]).select().predict([0.1, 0.9]))
print("ray" in sys.modules, psutil.Process().net_connections())
"""


def test_a_script_needs_no_ray_no_port_and_no_close(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr) == ("[0 1]\nFalse []\n", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
def test_an_array_of_scores_keeps_the_order_that_it_was_given_in(here, tmp_path):
    rng, classes = np.random.default_rng(0), np.array(["low", "medium", "high"])
    p, fresh = rng.dirichlet(np.ones(3), (2, 200))
    y, truth = classes[p.argmax(axis=1)], classes[fresh.argmax(axis=1)]
    more = {"amount": np.ones(200), "second": truth}
    job = here.scores(y, p, classes, columns=more, search=SEARCH)
    model = job.select(
        costs={"high": {"low": "amount"}}, actions={"ask": {"answer": "second", "cost": 5}}
    )
    for each in (model, skerry.load(model.download(tmp_path / "model.skerry"))):
        assert (each.predict(np.column_stack([fresh, more["amount"]])) == truth).all()
        assert (each.predict(fresh, columns=more) == truth).all()
        assert each.audit(fresh, truth, columns=more).error_rate.value == 0

    named = here.scores(y, dict(zip(classes, p.T, strict=True)), classes, search=SEARCH)
    with pytest.raises(skerry.InvalidInput):  # in the table's order, or in that of its features?
        named.select("min_cost").predict(fresh)
    one = here.scores(y == "low", p[:, 0], [False, True], search=SEARCH).select("min_cost")
    with pytest.raises(skerry.InvalidInput):
        one.predict(np.column_stack([1 - p[:, 0], p[:, 0]]))
