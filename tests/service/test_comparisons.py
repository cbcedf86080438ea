"""Comparisons on a whole server."""

import pytest

from skerry_engine.cluster import WorkerLost
from skerry_schema.errors import Refusal
from skerry_schema.specs import FamilySpec
from skerry_service.comparisons.submission import unique_labels
from skerry_service.config.settings import Settings
from skerry_service.runner.ranking_process import RankingProcess
from tests.service.helpers import ENDLESS, TABLE, Api, batch_spec, id_of, job_spec, refusal

FAMILIES = ["knn", "mlr", {"name": "knn", "ranges": {"k": 3}}]


@pytest.fixture(scope="module")
def datasets(live):
    return [live.upload(), live.post("/v1/examples/ripley")["id"]]


@pytest.fixture(scope="module")
def batch(live, datasets):
    path = live.compare(batch_spec(datasets, FAMILIES, seeds=[0, 1]))
    live.wait(path)
    return path


def test_a_batch_ranks_each_data_set_over_its_seeds(live, datasets, batch):
    comparison = live.get(batch)
    assert len(comparison["jobs"]) == comparison["jobs_done"] == 12
    tables = [table for table in comparison["tables"] if table["split"] == "test"]
    assert [table["dataset"] for table in tables] == datasets
    for table in tables:
        assert [entry["label"] for entry in table["entries"]] == ["knn", "mlr", "knn (2)"]
        specs = [live.get(f"/v1/jobs/{job}")["spec"] for job in table["entries"][1]["jobs"]]
        found = [(s["data"]["dataset"], s["family"]["name"], s["search"]["seed"]) for s in specs]
        assert found == [(table["dataset"], "mlr", seed) for seed in (0, 1)]


def test_a_batch_is_ranked_across_its_data_sets_by_name(live, datasets, batch):
    comparison = live.get(batch)
    tables, overall = (
        [t for t in comparison["tables"] if t["split"] == "test"],
        comparison["overall"],
    )
    assert (tables[1]["dataset_name"], overall["datasets"]) == ("ripley", datasets)
    assert sum(entry["mean_rank"] for entry in overall["entries"]) == 1 + 2 + 3
    assert "at least 7 data sets" in overall["verdict"]
    figure, *others = live.get(f"{batch}/figures")
    assert (figure["name"], figure["caption"]) == ("overall", overall["verdict"])
    assert figure["figure"]["data"][1]["x"] == [entry["mean_rank"] for entry in overall["entries"]]
    assert others[-1]["title"].endswith(": ripley")
    report = live.http.get(f"{batch}/report").text
    assert all(text in report for text in (overall["verdict"], "<th>Mean rank", "<th>Log loss"))


def test_one_stream_follows_the_whole_batch(live, batch):
    events = list(live.events(batch))
    own = [event["status"] for event in events if event["job"] is None]
    ended = [event["job"] for event in events if event["status"] == "succeeded"]
    assert own == ["queued", "running", "succeeded"] and ended[-1] is None
    assert sorted(ended[:-1]) == sorted(live.get(batch)["jobs"])


def test_a_selection_on_a_batch_names_its_data_set(live, datasets, batch):
    detail = refusal(live.http.post(f"{batch}/selections", json={}), "invalid_request")
    assert f"{datasets[1]} (ripley)" in detail
    model = live.post(f"{batch}/selections?dataset={datasets[1]}", {"method": "min_cost"})
    assert live.get(f"/v1/jobs/{model['job']}")["spec"]["data"]["dataset"] == datasets[1]


def test_jobs_are_compared_once_they_end_and_one_without_a_front_is_left_out(live, datasets):
    blockers = [live.submit(job_spec(datasets[0], generations=ENDLESS)) for _ in range(4)]
    jobs = [live.submit(job_spec(datasets[0], family)) for family in ("knn", "mlr", "knn_tricube")]
    mixed = live.compare({"jobs": [id_of(job) for job in jobs]})
    hopeless = live.compare({"jobs": [id_of(jobs[1])]})
    for job in (jobs[1], *blockers):
        live.post(f"{job}/cancel")
    comparison = live.wait(mixed)
    assert [entry["label"] for entry in comparison["tables"][0]["entries"]] == [
        "knn",
        "knn_tricube",
    ]
    assert any(id_of(jobs[1]) in warning for warning in comparison["warnings"])
    assert "No job has a front" in live.wait(hopeless, "failed")["error"]["detail"]


def test_jobs_with_other_classes_are_refused_by_name(live, datasets):
    other = live.upload(TABLE.replace(",a\n", ",z\n"))
    jobs = [id_of(live.submit(job_spec(dataset))) for dataset in (datasets[0], other)]
    detail = refusal(live.http.post("/v1/comparisons", json={"jobs": jobs}), "not_comparable")
    assert f"'knn' ({jobs[0]}) and 'knn (2)' ({jobs[1]})" in detail


def test_a_refusal_says_which_of_several_data_sets_it_means(live, datasets):
    spec = batch_spec(datasets, ["knn"])
    spec["data"][1]["target"] = "absent"
    detail = refusal(live.http.post("/v1/comparisons", json=spec), "unknown_column")
    assert detail.startswith("On 'ripley': ")


def test_cancelling_a_batch_cancels_its_jobs(live, datasets):
    search = {"preset": "paper", "generations": ENDLESS}
    batch = live.compare(batch_spec(datasets, ["knn", "mlr"], search=search))
    jobs = [f"/v1/jobs/{job}" for job in live.get(batch)["jobs"]]
    live.wait_for_progress(jobs[0]), live.wait_for_progress(jobs[1])  # side by side
    live.post(f"{batch}/cancel")
    live.wait(batch, "cancelled")
    assert [live.get(job)["status"] for job in jobs] == ["cancelled"] * 4


def test_labels_are_unique_even_against_given_ones():
    given = [None, None, "knn (2)", "mine", "mine"]
    labels = unique_labels([FamilySpec(name="knn", label=label) for label in given])
    assert labels == ["knn", "knn (3)", "knn (2)", "mine", "mine (2)"]


def rank_here(server, path, **settings):
    """A new process, the progress that it reports, and a call that has it rank a comparison."""
    process, shares = RankingProcess(), []
    settings = Settings(data_dir=server.settings["data_dir"], **settings)
    return process, shares, lambda: process.rank(settings, id_of(path), shares.append)[0]


def test_a_ranking_reports_progress_and_obeys_its_memory_limit_and_a_kill(server):
    api = Api(server.http)
    path = api.compare(batch_spec([api.upload()], ["knn"], seeds=[0, 1]))
    plain, starved = rank_here(server, path), rank_here(server, path, max_comparison_bytes=1)
    killed = rank_here(server, path)
    killed[0].kill()
    assert api.wait(path)["tables"][0]["values"] == plain[2]()[0]["values"]
    assert plain[1] == sorted(plain[1]) and plain[1][0] == 0 and plain[1][-1] > 0.8
    with pytest.raises(Refusal, match="SKERRY_MAX_COMPARISON_BYTES"):
        starved[2]()
    with pytest.raises(WorkerLost):
        killed[2]()
