import numpy as np
import pandas as pd
import polars as pl
import pytest

import skerry

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

SMALL = {"generations": 1, "cost_samples": 50}


def test_the_server_and_the_file_predict_alike_from_any_form(
    job, pets, pets_file, stored_pets, tmp_path
):
    model = job.select(costs={"dog": {"cat": 10}})
    estimator = skerry.load(model.download(tmp_path / "pets.skerry"))
    expected = model.predict(stored_pets)
    assert 0.8 < np.mean(expected == pets["pet"]) < 1
    assert np.array_equal(model.predict(pets_file), expected)

    swapped = pets[["speed", "size"]]
    array = pets[["size", "speed"]].to_numpy()
    for data in (swapped, pl.from_pandas(swapped), swapped.to_dict("records"), array):
        assert np.array_equal(model.predict(data), expected)
        assert np.array_equal(estimator.predict(data), expected)

    risks = estimator.predict_proba(pets) @ estimator.cost_matrix_
    assert np.array_equal(estimator.classes_[risks.argmin(axis=1)], expected)
    assert np.allclose(model.predict_proba(pets), estimator.predict_proba(pets))
    assert model.predict([{"size": np.float32(4), "speed": np.nan}]).shape == (1,)
    with pytest.raises(skerry.InvalidInput, match="speed"):
        estimator.predict(pets[["size"]])


def test_a_preview_stores_nothing_and_has_no_test_figures(client, job):
    before = len(client.models(job=job))
    preview = job.preview(limits=[{"true": "cat", "predicted": "dog", "max": 0.05}])
    assert list(preview.estimates) == ["search"]
    assert "cat called dog ≤ 0.05" in str(preview)
    assert len(client.models(job=job)) == before


def test_unmet_limits_have_their_own_exception(job):
    with pytest.raises(skerry.LimitsUnmet):
        job.preview(limits=[{"true": label, "max": 0.001} for label in job.result.classes])


def test_an_array_keeps_its_columns_though_one_was_left_out(client, pets, tmp_path):
    array = np.column_stack([np.zeros(len(pets)), pets["size"], pets["speed"]])
    y = (pets["pet"] == "ox").to_numpy()
    job = client.submit(client.upload(array, y), "target", "mlr", search=SMALL, ignore=["x[0]"])
    model = job.select(costs={np.True_: {np.False_: np.float64(2)}})
    predictions = skerry.load(model.download(tmp_path / "m.skerry")).predict(array)
    assert model.features == ["x[1]", "x[2]"]
    assert predictions.dtype == bool
    assert np.mean(predictions == y) > 0.8


def test_an_array_whose_columns_must_be_guessed_is_a_warning(client, job):
    with pytest.warns(skerry.SkerryWarning, match="read as 'size', 'speed'"):
        job.select().predict(np.ones((1, 2)))
    y = np.arange(40) % 2
    model = client.scores(y, np.eye(2)[y], [0, 1]).select()
    with pytest.warns(skerry.SkerryWarning, match="has 3 columns"):
        model.predict(np.ones((1, 3)) / 2)


def test_a_loaded_model_says_what_to_do_with_a_path(job, pets_file, tmp_path):
    estimator = skerry.load(job.select().download(tmp_path / "m.skerry"))
    with pytest.raises(skerry.InvalidInput, match="skerry predict"):
        estimator.predict(pets_file)


def test_a_file_that_is_no_model_is_refused(pets_file):
    with pytest.raises(skerry.InvalidInput) as refusal:
        skerry.load(pets_file)
    assert refusal.value.code == "unreadable_model"


@pytest.mark.parametrize(
    "classes", [["dog", "cat", "ox"], sorted(map(str, range(12))), [2, 0, 1], [True, False]]
)
def test_scores_are_bound_to_classes_by_label(client, classes, tmp_path):
    index = np.arange(40 * len(classes)) % len(classes)
    y, perfect = np.array(classes)[index], np.eye(len(classes))[index]
    job = client.scores(y, perfect, np.array(classes), search=SMALL)
    assert job.result.scores["test"]["G"].value == pytest.approx(1, abs=0.02)

    model = job.select()
    estimator = skerry.load(model.download(tmp_path / "m.skerry"))
    for predictions in (model.predict(perfect), estimator.predict(perfect)):
        assert list(map(str, predictions)) == list(map(str, y))


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["cat", "dog"], ["cat", "dog"]),
        ([False, True], [False, True]),
        ([False, True], ["false", "true"]),
    ],
)
def test_columns_named_after_classes_go_by_name(client, classes, names):
    y = np.array(classes * 40)
    frame = pd.DataFrame({names[k]: y == classes[k] for k in (1, 0)}).astype(float)
    assert client.scores(y, frame, classes).result.models[0].auc["search"] == 1


def test_two_models_scores_can_be_compared(client):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    sharp, blunt = (y + rng.normal(0, sd, len(y)) for sd in (0.5, 3))
    jobs = [
        client.scores(y[:500], score[:500], [0, 1], test=(y[500:], score[500:]), label=label)
        for label, score in [("blunt", blunt), ("sharp", sharp)]
    ]
    assert jobs[0].result.rows == {"search": 500, "test": 500}
    assert client.compare_jobs(jobs).wait().tables[0].ranking == ["sharp", "blunt"]


def test_scores_of_the_wrong_width_are_refused(client):
    with pytest.raises(skerry.InvalidInput, match="3 columns for 2 classes"):
        client.scores([0, 1, 0], np.eye(3), [0, 1])
