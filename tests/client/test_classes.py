"""The recipes for many classes, through the SDK and the command line."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skerry
from skerry_cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "classes.md").read_text()

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


@pytest.fixture(scope="module")
def page(client):
    """What the page defines, with the shared server in place of its own."""
    names = {"shared": client}
    for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        block = block.replace("skerry.Client.in_process()", "shared")
        exec(block.replace("client.close()", ""), names)
    return names


def test_the_job_says_that_it_has_no_surface(page):
    job = page["job"]
    assert "no_surface" in [each.code for each in job.notices] and job.result.front_size == 1


def test_each_recipe_keeps_its_limits(page):
    for name in ("routed", "cascade", "nearest"):
        assert all(each.met and each.verdict != "broken" for each in page[name].limits), name
    given = set(page["routed"].predict(page["p"]))
    never = {each.label for each in page["routed"].never_given}
    assert "team0" in never and set(page["teams"]) - given == never | {"team59"}
    assert "ask" in page["decisions"] and "large_model" not in page["cascade"].features
    precisions = (page["tags"] & page["has_tag"]).sum(axis=0) / page["tags"].sum(axis=0)
    assert ((precisions > 0.8) & (precisions < 0.86)).all()


def test_the_curve_gives_the_share_passed_on_at_each_error(page):
    shares = [each.value for each in page["job"].curve(**page["wish"]).points[1:]]
    assert shares == sorted(shares, reverse=True) and len(set(shares)) > 6


def test_the_commands_give_the_same(page, server_url, capsys):
    commands = re.findall(r"^skerry (select .*)$", PAGE, re.MULTILINE)
    for command, name in zip(commands, ("routed", "cascade"), strict=True):
        arguments = shlex.split(command.replace("JOB", page["job"].id))
        with pytest.raises(SystemExit) as ending:
            main([*arguments, "--url", server_url, "--json"])
        answer = json.loads(capsys.readouterr().out)
        assert ending.value.code == 0
        assert answer["estimates"] == page[name].model_dump(mode="json")["estimates"]


def test_a_models_file_and_report(page, tmp_path):
    for model in (page["routed"], page["cascade"]):
        loaded = skerry.load(model.download(tmp_path / "model.skerry"))
        assert list(loaded.predict(page["p"][:300])) == list(model.predict(page["p"][:300]))
        report = model.report(tmp_path / "report.html").read_text()
        assert "team58" in report and report.count("<td") < 1_000


def test_bad_input_is_refused_by_the_server(page, client):
    frame = pd.DataFrame({"x": np.arange(3_003.0), "y": np.arange(3_003) // 3})
    cases = [(frame[:180], "mlr", "max_classes"), (frame, "scores", "max_score_classes")]
    for rows, family, limit in cases:
        with pytest.raises(skerry.InvalidInput) as caught:
            client.submit(rows, "y", family)
        assert (caught.value.code, caught.value.context["limit"]) == ("limit_exceeded", limit)
    for column, code in (("x[0]", "unknown_class"), ("absent", "unknown_column")):
        with pytest.raises(skerry.InvalidInput) as caught:
            page["job"].select(actions={"ask": {"answer": column}})
        assert (caught.value.code, caught.value.field) == (code, "actions.ask.answer")
