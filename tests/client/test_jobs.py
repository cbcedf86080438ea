import html

import numpy as np
import pandas as pd
import pytest

from skerry import InvalidInput, JobFailed, NotFound, TimedOut

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

SMALL = {"generations": 2, "cost_samples": 50}


def test_a_front_is_the_same_as_arrays_frames_and_files(job, tmp_path):
    front = job.front("test")
    assert front.values.shape == (job.result.front_size, 6)
    assert np.allclose(front["distance"], front.values.sum(axis=1) / 2 - 1)
    csv = pd.read_csv(job.download_front(tmp_path / "f.csv", "test"))
    for frame in (front.to_pandas(), front.to_polars(), csv):
        assert np.array_equal(frame[job.result.objectives].to_numpy(), front.values)
    assert not np.array_equal(job.front().values, front.values)


def test_events_end_with_the_final_status_and_resume_after_an_id(job):
    events = list(job.events())
    assert (events[0].status, events[-1].status) == ("queued", "succeeded")
    assert list(job.events(after=events[0].id)) == events[1:]
    assert list(job.events(after=events[-1].id)) == []


def test_a_job_can_be_waited_for_cancelled_extended_and_deleted(
    client, stored_pets, capsys, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "120")  # the progress line is cut to fit
    job = client.submit(stored_pets, "pet", "knn", search={"preset": "paper", "generations": 10**6})
    next(event for event in job.events() if event.progress and event.progress.front_size)
    with pytest.raises(TimedOut, match="still running"):
        job.wait(0.2, progress=True)
    assert "candidates/s" in capsys.readouterr().err
    assert job.id in [each.id for each in client.jobs(status="running")]

    assert job.cancel().status == "cancelled"
    longer = job.extend(10).wait()
    assert longer.result.generations == job.result.generations + 10
    with pytest.raises(InvalidInput, match="job_"):
        stored_pets.delete()
    longer.delete()
    with pytest.raises(NotFound):
        client.job(longer.id)


def test_waiting_for_what_fails_raises_its_reason(client, stored_pets):
    # Behind the others, the last job is cancelled before it starts, and so has no front.
    endless = {"preset": "paper", "generations": 10**6}
    jobs = [client.submit(stored_pets, "pet", "knn", search=endless) for _ in range(5)]
    hopeless = client.compare_jobs(jobs[-1:])
    for job in reversed(jobs):
        job.cancel()
    with pytest.raises(JobFailed, match="No job has a front") as failure:
        hopeless.wait()
    assert (failure.value.code, hopeless.status) == ("search_failed", "failed")


def test_a_batch_has_tables_for_each_data_set(client, stored_pets, pets):
    others = {"dataset": pets.rename(columns={"pet": "kind"}), "target": "kind"}
    families = ["knn", {"name": "mlr", "label": "plain"}]
    batch = client.compare([{"dataset": stored_pets}, others], "pet", families, search=SMALL).wait()
    assert [table.split for table in batch.tables] == ["test", "search"] * 2
    assert all(table.verdict in str(batch) for table in batch.tables[::2])
    assert list(batch.events())[-1].job is None

    model = batch.select(costs={"ox": {"cat": 9}}, dataset=stored_pets)
    assert client.job(model.job).spec.data.dataset == stored_pets.id
    other_id = batch.tables[2].dataset
    assert client.job(batch.preview(dataset=other_id).job).spec.data.dataset == other_id


def test_figures_and_the_report_come_from_the_server(job, tmp_path):
    figures = job.figures()
    assert job.plot() == figures["pairs"]
    assert len(job.plot("distance").data) > 0
    with pytest.raises(InvalidInput, match="Did you mean 'distance'"):
        job.plot("distanse")
    assert job.id in html.unescape(job.report(tmp_path / "report.html").read_text())


def test_lists_go_past_one_page(client, monkeypatch):
    made = [client.upload({"a": [0.5, 1.5]}).id for _ in range(3)]
    everything = [each.id for each in client.datasets()]
    monkeypatch.setattr("skerry._api.PAGE", 2)
    assert [each.id for each in client.datasets(limit=3)] == made[::-1]
    assert [each.id for each in client.datasets()] == everything


def test_nan_in_a_spec_is_refused(client, stored_pets):
    with pytest.raises(InvalidInput) as refusal:
        client.submit(stored_pets, "pet", "knn", search={"noise": np.nan})
    assert refusal.value.field == "search.noise"
