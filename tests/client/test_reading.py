"""A model in words and as SQL: from the server, from its file and from the command line."""

import html
import warnings

import httpx
import numpy as np
import pytest

import skerry
from skerry_cli.main import main
from skerry_schema.outlines import Outline

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
FAMILY = {"name": "tree", "ranges": {"leaves": 3}}
SEARCH = {"generations": 1, "cost_samples": 50}


@pytest.fixture(scope="module")
def rows(pets):
    return pets.rename(columns={"size": "<b>size"}).assign(idle=np.sin(np.arange(len(pets))))


@pytest.fixture(scope="module")
def trees(client, rows):
    return client.submit(rows, "pet", FAMILY, search=SEARCH).wait()


@pytest.fixture(scope="module")
def model(trees):
    return trees.select(method="min_cost")


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    assert ending.value.code == 0
    return capsys.readouterr().out


def test_every_way_shows_the_same_tree(trees, model, server_url, tmp_path, capsys):
    text, file = model.text(), model.download(tmp_path / "m.skerry")
    loaded = skerry.load(file)
    whole = httpx.get(f"{server_url}/v1/models/{model.id}/file", params={"format": "json"})
    assert Outline(**whole.json()) == model.outline == trees.preview(method="min_cost").outline
    assert {node.outcome for node in model.outline.nodes} == {None, "cat", "dog", "ox"}
    assert text == loaded.text() == run(capsys, "show", file, "--full")[:-1]
    for shown in model, loaded, run(capsys, "show", model.id, "--url", server_url):
        assert text.rstrip() in str(shown)
    report = model.report(tmp_path / "report.html").read_text()
    assert html.escape(text) in report and "<b>size" not in report


def test_every_way_exports_the_same_sql(model, server_url, tmp_path, capsys):
    for source in model.id, model.download(tmp_path / "m.skerry"):
        run(capsys, "export", source, "-o", tmp_path / "m.sql", "--url", server_url)
        assert (tmp_path / "m.sql").read_text() == model.sql()
        (tmp_path / "m.sql").unlink()


def test_an_array_may_have_the_job_s_columns_or_only_those_that_are_read(model, rows, tmp_path):
    assert (model.features, model.job_features[-1]) == (["<b>size", "speed"], "idle")
    expected = model.predict(rows[model.features])
    for each in model, skerry.load(model.download(tmp_path / "m.skerry")):
        for names in model.features, model.job_features:
            assert (each.predict(rows[names].to_numpy()) == expected).all()


def test_a_tree_from_an_array_takes_that_array_with_no_warning(client, rows):
    x = rows.drop(columns="pet").to_numpy()
    model = client.submit(client.upload(x, rows.pet), "target", FAMILY, search=SEARCH).select()
    with warnings.catch_warnings(action="error"):
        assert (model.predict(x) == rows.pet).mean() > 0.7
    assert model.features == ["x[0]", "x[1]"]
