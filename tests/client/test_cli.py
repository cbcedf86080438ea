import csv
import io
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from skerry import AccessDenied
from skerry_cli import notation, output
from skerry_cli.main import main
from skerry_engine.metrics import describe_metrics

SMALL = ["--generations", "2", "--set", "search.cost_samples=50"]
ODD_NAMES = {"cat": "=1+1", "dog": "[red]x[/blue] :dog:", "ox": "\x1b]0;owned\x07\u202eox"}


@pytest.fixture
def skerry(server_url, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("SKERRY_URL", server_url)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert ending.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run


def test_the_demo_prints_held_out_figures_and_writes_a_report(
    skerry, server_url, tmp_path, monkeypatch
):
    monkeypatch.setattr("skerry_cli.searching.DEMO_EXAMPLE", "wine")  # quicker than ten classes
    out = skerry("demo", "--url", server_url).out
    assert re.search(r"test G.*\n\w+ +\d\.\d{3} \(", out)
    assert "test δ" in out
    assert f"Report: {tmp_path / 'skerry-report.html'}" in out
    assert "<html" in (tmp_path / "skerry-report.html").read_text()


def test_several_files_are_ranked_together(skerry, pets, pets_file, tmp_path):
    target = pets.columns[-1]
    pets.rename(columns={target: "kind"})[::2].to_csv(tmp_path / "half.csv", index=False)
    command = ["compare", pets_file, "half.csv", "--family", "knn", "--family", "mlr", *SMALL]
    out = skerry(*command, "--target", target, "--target", "kind").out
    assert "Data set half.csv (data_" in out
    assert re.search(r"test G +search G +standing +accuracy +log_loss +auc\n", out)
    assert re.search(r"mean rank +wins.*\n\w+ +1\.[05]0", out)
    assert "at least 6 data sets" in out
    assert "On 'half.csv'" in skerry(*command, "--target", target, code=2).err
    assert "one for each" in skerry(*command, *["--target", target] * 3, code=2).err


def test_from_a_file_to_predictions(skerry, pets, pets_file, tmp_path):
    command = ["compare", pets_file, "--target", "pet", "--family", "knn", "--family", "mlr"]
    comparison = json.loads(skerry(*command, *SMALL, "--json").out)
    assert sorted(comparison["tables"][0]["ranking"]) == ["knn", "mlr"]

    limits = ["--max", "dog:cat=5%", "--min", "precision:ox=0.7"]
    model = json.loads(skerry("select", comparison["id"], *limits, "-o", "m.skerry", "--json").out)
    assert [each["limit"]["class"] for each in model["limits"]] == [None, "ox"]
    assert model["limits"][0]["bound"] <= 0.05

    from_file = skerry("predict", "m.skerry", pets_file, "--probabilities").out
    assert from_file == skerry("predict", model["id"], pets_file, "--probabilities").out
    header, *rows = csv.reader(io.StringIO(from_file))
    assert header == ["prediction", "p(cat)", "p(dog)", "p(ox)"]
    assert (pets["pet"] == [row[0] for row in rows]).mean() > 0.8

    skerry("report", comparison["id"], "-o", "report.html")
    assert "mlr" in (tmp_path / "report.html").read_text()


def test_boolean_classes_have_one_spelling(skerry, pets, tmp_path):
    pets.assign(pet=pets["pet"] == "ox").to_csv(tmp_path / "ox.csv", index=False)
    job = json.loads(skerry("run", "ox.csv", "--target", "pet", *SMALL, "--json").out)
    limits = ["--max", "true:false=0.3", "--max", "false=0.3", "--min", "precision:true=0.5"]
    chosen = skerry("select", job["id"], *limits, "-o", "m.skerry").out
    predicted = skerry("predict", "m.skerry", "ox.csv", "--probabilities").out
    assert "true called false ≤ 0.3" in chosen
    assert predicted.startswith("prediction,p(false),p(true)\n")
    assert {line.split(",")[0] for line in predicted.splitlines()[1:]} == {"true", "false"}
    assert not re.search("True|False", chosen)


def test_a_detached_job_can_be_cancelled_extended_exported_and_deleted(skerry, client, pets_file):
    endless = ["--preset", "paper", "--generations", 10**6]
    id = skerry("run", pets_file, "--target", "pet", *endless, "--detach").out.strip()
    next(event for event in client.job(id).events() if event.progress and event.progress.front_size)
    assert id in skerry("jobs", "--status", "running").out
    assert "still running" in skerry("select", id, code=2).err
    assert "cancelled" in skerry("cancel", id).out

    longer = json.loads(skerry("extend", id, "--generations", 5, "--json").out)
    path = skerry("front", longer["id"], "-o", "front.csv").out.strip()
    with open(path) as file:  # noqa: PTH123
        assert len(file.readlines()) == 1 + longer["result"]["front_size"]
    skerry("delete", longer["id"])
    assert longer["id"] in skerry("show", longer["id"], code=2).err


def test_an_interrupt_cancels_the_job_that_a_terminal_shows(client, server_url, pets_file):
    command = [sys.executable, "-c", "from skerry_cli.main import main; main()", "run", pets_file]
    options = ["--target=pet", "--preset=paper", "--generations=1000000", f"--url={server_url}"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*command, *options],
        stderr=terminal,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        while b"knn G 0." not in os.read(screen, 2**16):
            pass
        process.send_signal(signal.SIGINT)
    os.close(screen)
    [job] = client.jobs(limit=1)
    assert (process.returncode, job.status) == (130, "cancelled")
    assert job.result.front_size > 0


@pytest.mark.parametrize("name", ["error_rate", "balanced_error"])
def test_an_overall_error_can_be_limited_on_a_roc_front(skerry, job, name):
    preview = json.loads(
        skerry("select", job.id, "--max", f"{name}=40%", "--preview", "--json").out
    )
    assert preview["limits"][0]["limit"]["objective"] == name


@pytest.mark.parametrize(
    ("target", "objectives"),
    [
        ("pet", ["recall:cat", "precision:cat"]),
        ("size", ["error_quantile:0.9", "outside_tolerance:0.5"]),
    ],
)
def test_objectives_take_arguments_as_results_name_them(skerry, pets_file, target, objectives):
    options = [f"--objective={name}" for name in objectives]
    out = skerry("run", pets_file, "--target", target, *options, "--generations", 2, "--json").out
    assert json.loads(out)["result"]["objectives"] == objectives


def test_users_text_stays_text(skerry, pets, tmp_path):
    pets.replace({"pet": ODD_NAMES}).to_csv(tmp_path / "odd.csv", index=False)
    job = json.loads(skerry("run", "odd.csv", "--target", "pet", *SMALL, "--json").out)
    shown = skerry("select", job["id"], "--cost", "[red]x[/blue] :dog::=1+1=3", "-o", "m.skerry")
    refused = skerry("select", job["id"], "--max", "nothing=0.1", code=2)
    for text in (shown.out, refused.err, skerry("show", job["spec"]["data"]["dataset"]).out):
        assert ODD_NAMES["dog"] in text
        assert r"\x1b]0;owned\x07\u202eox" in text
        assert "\x1b" not in text
    assert "\n'=1+1\n" in skerry("predict", "m.skerry", "odd.csv").out


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("run {file} --target pett", 2, "Did you mean 'pet'"),
        ("run {file}", 2, "--target"),
        ("run nowhere.csv --target pet", 2, "does not exist"),
        ("run {file} --target pet --family forrest", 2, "random_forest"),
        ("run {file} --target pet --set search.ilands=2", 2, "ilands"),
        ("run {file} --target pet --set data.ignor=size", 2, "ignor"),
        ("run {file} --target pet --set islands=2", 2, "SECTION.FIELD=VALUE"),
        ("run {file} --target pet --report nowhere/r.html", 2, "no folder 'nowhere'"),
        ("run {file} --target size --objective error_quantile:high", 2, "error_quantile:NUMBER"),
        ("extend nothing --generations 1", 2, "`skerry jobs` lists"),
        ("compare --target pet", 2, "FILE"),
        ("select {job} --cost cat=3", 2, "TRUE:PREDICTED=COST"),
        ("select {job} --max cat=few", 2, "NAME=NUMBER"),
        ("select {job} --max cat=0 --max dog=0", 3, "rows"),
        ("front {job} -o front.txt", 2, ".csv or .parquet"),
        ("predict gone.skerry {file}", 2, "gone.skerry: No such file"),
        ("predict {file} {file}", 2, "model"),
        ("show ..", 2, "No job, comparison, model or data set has the id '..'"),
        ("jobs --url localhost", 2, "http://127.0.0.1:8000"),
        ("serve --port 70000", 2, "port: Input should be less than"),
    ],
)
def test_a_mistake_gets_its_cause_and_an_exit_code(skerry, job, pets_file, command, code, cause):
    result = skerry(*command.format(file=pets_file, job=job.id).split(), code=code)
    assert cause in result.err
    assert result.out == ""


def test_an_error_is_json_when_json_is_asked_for(skerry):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        out = skerry("jobs", "--url", url, "--json", code=4).out
    assert json.loads(out)["error"]["code"] == "unreachable"


def test_a_refused_key_names_the_variable_that_holds_it(capsys):
    output.print_error(AccessDenied("unauthorized", "This server needs a key."), as_json=False)
    assert "SKERRY_API_KEY" in capsys.readouterr().err


def test_with_no_server_a_command_reads_the_data_folder(skerry, server, job, monkeypatch, tmp_path):
    monkeypatch.delenv("SKERRY_URL")
    assert "Nothing has been run" in skerry("jobs", code=2).err
    assert not any(tmp_path.iterdir())
    assert (
        f"Job {job.id} succeeded"
        in skerry("show", job.id, "--data-dir", server.log_path.parent).out
    )


def test_limits_name_classes_before_objectives_and_allow_colons_in_names():
    classes, texts = ["a", "a:b", "recall"], ["a:b=1", "a:b:a=1", "recall:a=1", "precision:a:b=1"]
    assert notation.Vocabulary(classes, [], describe_metrics()).limits("--max", texts, "max") == [
        {"true": "a:b", "predicted": None, "max": 1},
        {"true": "a:b", "predicted": "a", "max": 1},
        {"true": "recall", "predicted": "a", "max": 1},
        {"objective": "precision", "class": "a:b", "max": 1},
    ]


def test_a_priority_has_an_absolute_tolerance_or_one_in_standard_errors():
    assert notation.priorities(["mse", "rmse=0.5", "mse=2se"]) == [
        {"objective": "mse", "tolerance": 0},
        {"objective": "rmse", "tolerance": 0.5},
        {"objective": "mse", "standard_errors": 2},
    ]


def test_a_job_a_comparison_and_a_model_can_be_named(skerry, client, job):
    skerry("rename", job.id, "First try")
    assert client.job(job.id).name == "First try"
    comparison = client.compare_jobs([job]).wait()
    assert comparison.labels == {job.id: "First try"}
    job.rename(None)
    assert client.job(job.id).name is None
    model = comparison.select()
    comparison.rename("March")
    skerry("rename", model.id, "Triage")
    assert client.comparison(comparison.id).name == comparison.name == "March"
    stored = client.model(model.id)
    assert (stored.name, stored.comparison) == ("Triage", comparison.id)

    comparison.delete()
    skerry("rename", model.id, "")
    stored = client.model(model.id)
    assert (stored.name, stored.comparison) == (None, None)


def test_a_model_names_its_columns_and_is_exported_by_id_or_from_its_file(skerry, job, tmp_path):
    chosen = skerry("select", job.id, "-o", "model.skerry").out
    assert "Columns (2): 'size', 'speed'" in chosen
    skerry("export", chosen.split()[1], "-o", "by_id.onnx")
    skerry("export", "model.skerry", "-o", "by_file.onnx")
    assert (tmp_path / "by_id.onnx").read_bytes() == (tmp_path / "by_file.onnx").read_bytes()
    assert ".onnx" in skerry("export", "model.skerry", "-o", "other.bin", code=2).err


def test_raw_labels_have_no_apostrophe(skerry, client, tmp_path):
    model = client.scores(["-", "+"] * 20, [0.1, 0.9] * 20, ["-", "+"]).select()
    (tmp_path / "new.csv").write_text("x[0]\n0.05\n0.95\n")
    assert skerry("predict", model.id, "new.csv").out == "prediction\n'-\n'+\n"
    assert skerry("predict", model.id, "new.csv", "--raw").out == "prediction\n-\n+\n"
