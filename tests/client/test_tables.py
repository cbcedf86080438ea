import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skerry import InvalidInput, SkerryWarning, load
from tests.data.making import notices

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

COLUMNS = {"a": [1.5, None, 2.5, 1.5] * 3, "b": ["u", "v", "u", None] * 3}
FORMS = {
    "dict": lambda: COLUMNS,
    "rows": lambda: pd.DataFrame(COLUMNS).to_dict("records"),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=range(50, 26, -2)),
    "pandas categories": lambda: pd.DataFrame(COLUMNS).astype({"a": "Float64", "b": "category"}),
    "pandas objects": lambda: pd.DataFrame({**COLUMNS, "a": [1.5, "?", 2.5, 1.5] * 3}),
    "pandas bins": lambda: pd.DataFrame({**COLUMNS, "b": pd.cut([1, 9, 1, np.nan] * 3, 2)}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars categories": lambda: pl.DataFrame(COLUMNS).cast({"b": pl.Categorical}),
    "arrow": lambda: pa.table(COLUMNS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_is_read_alike(client, form):
    dataset = client.upload(FORMS[form]())
    assert dataset.rows == 12
    assert [(each.name, each.kind, each.missing, each.distinct) for each in dataset.columns] == [
        ("a", "number", 3, 2),
        ("b", "category", 3, 2),
    ]


def test_an_upload_says_which_encoding_it_used(client, tmp_path):
    (path := tmp_path / "towns.csv").write_bytes("город,n\nТверь,1\nОмск,2\n".encode("cp1251"))
    found, given = client.upload(path), client.upload(path, encoding="cp1252")
    assert (found.encoding, found.columns[0].examples) == ("cp1251", ["Тверь", "Омск"])
    assert (client.dataset(given.id).encoding, given.columns[0].name) == ("cp1252", "ãîðîä")
    assert client.upload(COLUMNS).encoding is None


def test_spellings_are_one_class_from_the_job_to_a_loaded_models_audit(client, tmp_path):
    rng = np.random.default_rng(0)

    def rows(no, yes):
        y = rng.integers(2, size=200)
        labels = [rng.choice((no, yes)[k]) for k in y]
        return {"x": rng.normal(4 * y), "sex": rng.choice(["m", "M", "F"], 200), "y": labels}

    training = rows(["N"], ["Y", "Y", "Y", "y"])
    with pytest.raises(InvalidInput) as refused:
        client.submit(training, "y", "mlr")
    assert refused.value.field == "data.spellings"
    merged = {"y": "merge", "sex": "merge"}
    job = client.submit(training, "y", "mlr", search={"generations": 8}, spellings=merged).wait()
    model = load(job.select(by="sex").download(tmp_path / "model.skerry"))
    assert model.classes_.tolist() == ["N", "Y"]
    untidy = rows(["n", "N."], ["y", "Ｙ"])
    tidy = untidy | {"y": ["N" if label[0] in "nN" else "Y" for label in untidy["y"]]}
    tidy["sex"] = np.char.upper(untidy["sex"])
    assert str(model.audit(untidy)) == str(model.audit(tidy))


def test_an_array_gets_names_and_its_labels(client):
    dataset = client.upload(np.asfortranarray(np.arange(8.0).reshape(4, 2) / 3), [0, 1, 1, 0])
    assert [column.name for column in dataset.columns] == ["x[0]", "x[1]", "target"]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.dok_array])
def test_a_sparse_matrix_is_read_with_its_zeros(client, form):
    dataset = client.upload(form(np.diag([1.5, 2.5, 3.5])), [0, 1, 1])
    assert [each.examples for each in dataset.columns[:2]] == [[1.5, 0], [0, 2.5]]


def test_a_categorical_of_integers_is_a_category(client):
    codes = pd.Categorical([10, 20, 30, 10])
    columns = {"a": codes, "b": pd.Series(codes), "c": pd.arrays.SparseArray([0, 0, 1.5, 0])}
    kinds = [each.kind for each in client.upload(columns).columns]
    assert kinds == ["category", "category", "number"]


def test_logits_in_any_row_order_reach_a_model(client):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, (300, 2))
    frame = pd.DataFrame({"a": z[:, 0], "b": z[:, 1], "day": rng.permutation(300)})
    frame["y"] = np.where(z[:, 1] - z[:, 0] > rng.logistic(size=300), "b", "a")
    job = client.submit(frame, "y", {"name": "scores", "score_type": "logits"}, order_by="day")
    assert job.wait().spec.data.split == "ordered"
    job = client.scores(frame["y"], z * 50, ["a", "b"], score_type="logits", calibrate=True)
    p = job.select().predict_proba(z * 50)[:, 1]
    np.testing.assert_allclose(p, 1 / (1 + np.exp(z[:, 0] - z[:, 1])), atol=0.15)


@pytest.mark.parametrize(
    ("data", "y", "cause"),
    [
        (np.zeros((2, 2, 2)), None, "not a table"),
        (sparse.csr_array((10**5, 10**4)), None, "max_cells"),
        ([[1, 2], [3]], None, "rows of one length"),
        (np.zeros((3, 2)), [0, 1], "2 labels for 3 rows"),
        (np.zeros((3, 2)), np.eye(3), "one value for each row"),
        ({"a": [1, 2], "b": [1]}, None, "differ in length"),
        ({"target": [1, 2]}, [0, 1], "'target' already"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(client, data, y, cause):
    with pytest.raises(InvalidInput, match=cause):
        client.upload(data, y)


def test_read_options_reach_the_server(client, tmp_path):
    path = tmp_path / "prix & café.csv"
    path.write_bytes("café;n\n1,5;1\n2,5;1\n".encode("cp1252"))
    dataset = client.upload(path, encoding="cp1252", delimiter=";", decimal=",")
    assert dataset.name == path.name
    assert (dataset.columns[0].name, dataset.columns[0].examples) == ("café", [1.5, 2.5])
    with pytest.raises(TypeError, match="delimeter"):
        client.upload(path, delimeter=";")


def test_a_column_left_out_is_a_warning_at_the_users_line(client, pets):
    tagged = pets.assign(tag=[f"tag-{row}" for row in range(len(pets))])
    with pytest.warns(SkerryWarning, match="tag") as caught:
        client.submit(tagged, "pet", "mlr", search={"generations": 1, "cost_samples": 1})
    assert [warning.filename for warning in caught] == [__file__]


def test_warnings_keep_their_codes_through_the_database_and_the_api(client, pets):
    tagged = pets.assign(tag=[f"tag-{row}" for row in range(len(pets))])
    with pytest.warns(SkerryWarning):
        dataset = client.upload(tagged)
        job = client.submit(dataset, "pet", "mlr", search={"generations": 1, "cost_samples": 1})
        job.wait()
    for stored in (client.dataset(dataset.id), client.job(job.id), job.result):
        assert [each.detail for each in stored.notices] == stored.warnings
        assert notices(stored.warnings)["columns_left_out"] == {"columns": ["tag"], "kind": "id"}


def test_a_column_that_a_model_ignores_is_no_warning_when_it_predicts(job, pets):
    with warnings.catch_warnings(action="error"):
        assert len(job.select().predict(pets.assign(tag=pets.index.map("t{}".format)))) == len(pets)


def test_a_refused_job_leaves_no_upload_behind(client, pets):
    before = client.datasets(limit=1)[0].id
    with pytest.raises(InvalidInput, match="Did you mean 'pet'") as refusal:
        client.submit(pets, "pett", "knn")
    assert (refusal.value.code, refusal.value.field) == ("unknown_column", "data.target")
    assert client.datasets(limit=1)[0].id == before
